package queries

import (
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/schema"
)

// scanner reads rows into structs. The driver's own ScanStruct knows neither
// named string types nor a NULL that should read as empty.
type scanner[T any] struct {
	rows    driver.Rows
	columns []string
	cells   []any
	// fields has the index of each column's field, or nil.
	fields [][]int
}

func newScanner[T any](rows driver.Rows) scanner[T] {
	s := scanner[T]{rows: rows, columns: rows.Columns()}
	for _, column := range rows.ColumnTypes() {
		s.cells = append(s.cells, reflect.New(column.ScanType()).Interface())
		s.fields = append(s.fields, taggedFields(reflect.TypeFor[T]())[column.Name()])
	}
	return s
}

func (s scanner[T]) scan() (row T, err error) {
	if err := s.rows.Scan(s.cells...); err != nil {
		return row, err
	}
	target := reflect.ValueOf(&row).Elem()
	for i, column := range s.columns {
		cell := reflect.ValueOf(s.cells[i]).Elem()
		if index := s.fields[i]; index != nil {
			if err := assign(target.FieldByIndex(index), cell); err != nil {
				return row, fmt.Errorf("column %s: %w", column, err)
			}
		}
		cell.SetZero()
	}
	return row, nil
}

var timeType = reflect.TypeFor[time.Time]()

func assign(field, value reflect.Value) error {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	switch {
	case field.Kind() == reflect.String && value.Kind() == reflect.String:
		field.SetString(value.String())
	case !value.IsValid(), value.Type() == timeType && value.Interface().(time.Time).Equal(Epoch):
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), value)
	case field.Type() == timeType && value.Type() == timeType:
		field.Set(reflect.ValueOf(value.Interface().(time.Time).UTC()))
	case field.Type() == reflect.TypeFor[schema.Citations]():
		var quoted schema.Quoted
		err := assignSlice(reflect.ValueOf(&quoted).Elem(), value)
		field.Set(reflect.ValueOf(quoted))
		return err
	case field.Kind() == reflect.Slice && value.Kind() == reflect.Slice:
		return assignSlice(field, value)
	case field.Kind() == reflect.Struct && value.Kind() == reflect.Map:
		return assignTuple(field, value)
	case field.Kind() == reflect.Bool && value.CanUint():
		field.SetBool(value.Uint() != 0)
	case (field.Kind() == reflect.String) == (value.Kind() == reflect.String) && value.CanConvert(field.Type()):
		field.Set(value.Convert(field.Type()))
	default:
		return fmt.Errorf("cannot read %s as %s", value.Type(), field.Type())
	}
	return nil
}

func assignSlice(field, value reflect.Value) error {
	if value.Len() > 0 {
		field.Set(reflect.MakeSlice(field.Type(), value.Len(), value.Len()))
	}
	for i := range value.Len() {
		if err := assign(field.Index(i), value.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func assignTuple(field, value reflect.Value) error {
	for name, index := range taggedFields(field.Type()) {
		if err := assign(field.FieldByIndex(index), value.MapIndex(reflect.ValueOf(name))); err != nil {
			return err
		}
	}
	return nil
}

var fieldCache sync.Map // reflect.Type to map[string][]int

// taggedFields finds a struct's fields, embedded ones too, by their ch tags.
func taggedFields(structType reflect.Type) map[string][]int {
	if fields, ok := fieldCache.Load(structType); ok {
		return fields.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(structType) {
		if name := field.Tag.Get("ch"); name != "" {
			fields[name] = field.Index
		}
	}
	fieldCache.Store(structType, fields)
	return fields
}
