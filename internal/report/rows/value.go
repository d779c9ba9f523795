package rows

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"backwake/internal/report/inert"
)

// simplify reduces a value to what JSON can say: nil, bool, string,
// json.Number, []any or map[string]any.
func simplify(value any) any {
	if v := reflect.ValueOf(value); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	switch v := value.(type) {
	case string, bool, json.Number:
		return v
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case *time.Time:
		return simplify(*v)
	case big.Int:
		return json.Number(v.String())
	case interface{ BigFloat() *big.Float }: // A Decimal.
		return json.Number(fmt.Sprint(v))
	case interface{ Any() any }: // A Variant or a Dynamic.
		return simplify(v.Any())
	case interface{ NestedMap() map[string]any }: // A JSON column.
		return simplify(v.NestedMap())
	}
	return simplifyByKind(reflect.ValueOf(value))
}

func simplifyByKind(v reflect.Value) any {
	if v.Kind() == reflect.Pointer {
		return simplify(v.Elem().Interface())
	}
	if text, ok := v.Interface().(fmt.Stringer); ok { // A UUID, an address or a duration.
		return text.String()
	}
	switch {
	case v.CanInt():
		return json.Number(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		return json.Number(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return simplifyFloat(v)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = simplify(v.Index(i).Interface())
		}
		return items
	case v.Kind() == reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[text(simplify(key.Interface()))] = simplify(entry.Interface())
		}
		return entries
	}
	return fmt.Sprint(v.Interface())
}

// simplifyFloat gives nil for NaN and the infinities, which JSON does not have.
func simplifyFloat(v reflect.Value) any {
	if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
		return nil
	}
	return json.Number(strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()))
}

// text gives a simplified value as a cell shows it: lists and maps as JSON.
func text(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case json.Number:
		return string(v)
	}
	encoded, _ := inert.JSON(cell) // A simplified value always encodes.
	return encoded
}
