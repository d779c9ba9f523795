package queries

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// The codes of the errors that a user's SQL often meets.
const (
	codeUnknownIdentifier = 47
	codeUnknownTable      = 60
	codeReadOnly          = 164
	codeMemoryLimit       = 241
	codeAccessDenied      = 497
)

// ErrNotARead refuses a statement that is not a query.
var ErrNotARead = errors.New("SQL here is read-only; start it with SELECT, WITH, SHOW, DESCRIBE or EXPLAIN")

var (
	// reading matches the start of a query, after any comments and brackets.
	reading        = regexp.MustCompile(`(?is)^(?:[\s(]|(?:--|#|//)[^\n]*\n|/\*.*?\*/)*(?:SELECT|WITH|FROM|SHOW|DESC|DESCRIBE|EXPLAIN|EXISTS)\b`)
	namesIncidents = regexp.MustCompile(`\b(?:incidents|links)\b`)
	// echo matches where an error starts to repeat the query or list the grammar.
	echo = regexp.MustCompile(`(?s)\.? (?:[Ii]n scope |Expected one of: ).*?(\. Maybe you meant: .*)?$`)
)

// Statement is SQL whose columns are not known in advance.
type Statement struct {
	SQL  string
	Args []any
}

// NewStatement checks that a user's SQL is a query. The check is for a clear
// error; it is the connection's rights that keep the store safe.
func NewStatement(sql string) (Statement, error) {
	if !reading.MatchString(sql) {
		return Statement{}, ErrNotARead
	}
	return Statement{SQL: sql}, nil
}

// ReadsIncidents reports whether the correlators must run before the statement.
func (s Statement) ReadsIncidents() bool {
	return namesIncidents.MatchString(withoutComments(s.SQL))
}

// Result is the rows of a statement.
type Result struct {
	rows driver.Rows
}

// Run starts a statement. The caller closes the result.
func (r *Reader) Run(ctx context.Context, s Statement) (Result, error) {
	rows, err := r.conn.Query(ctx, s.SQL, s.Args...)
	return Result{rows}, withAdvice(err)
}

// Columns names the columns.
func (r Result) Columns() []string {
	return r.rows.Columns()
}

// Each passes on each row as pointers to values of the columns' own Go types.
func (r Result) Each(use func(values ...any) error) error {
	types := r.rows.ColumnTypes()
	for r.rows.Next() {
		values := targets(types)
		if err := r.rows.Scan(values...); err != nil {
			return withAdvice(err)
		}
		if err := use(values...); err != nil {
			return err
		}
	}
	if err := r.rows.Err(); err != nil {
		return withAdvice(err)
	}
	if values := targets(types); r.rows.Totals(values...) == nil { // The query says WITH TOTALS.
		return use(values...)
	}
	return nil
}

// targets must be new for each row, since NULL leaves a target as it was.
func targets(types []driver.ColumnType) []any {
	values := make([]any, len(types))
	for i, column := range types {
		values[i] = reflect.New(column.ScanType()).Interface()
	}
	return values
}

// Close ends the statement.
func (r Result) Close() error {
	return r.rows.Close()
}

// withAdvice shortens ClickHouse's error and adds the next step.
func withAdvice(err error) error {
	if unreadable, ok := errors.AsType[*column.UnsupportedColumnTypeError](err); ok {
		return fmt.Errorf("%w; wrap that column in toString()", unreadable)
	}
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	if !ok {
		return err
	}
	message := strings.TrimRight(strings.Join(strings.Fields(echo.ReplaceAllString(exception.Message, "$1")), " "), ".")
	switch exception.Code {
	case codeUnknownTable:
		return fmt.Errorf("%s; the views are %s", message, strings.Join(ViewNames(), ", "))
	case codeUnknownIdentifier:
		return fmt.Errorf("%s; `DESCRIBE` and a view's name lists its columns", message)
	case codeMemoryLimit:
		return fmt.Errorf("the query needs more memory than ClickHouse may take; read less time with --since, or in SQL with a view's _in form, "+
			"as in lb_changes_in(cluster = '*', since = '2027-01-01', until = '2027-01-08') (%s)", message)
	case codeReadOnly, codeAccessDenied:
		return fmt.Errorf("SQL here is read-only, and sees only the store: %s", message)
	}
	return errors.New(message)
}
