package rows

import (
	"encoding/csv"
	"math"
	"strings"
	"testing"
	"time"
)

func written(t *testing.T, format Format, columns []string, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	w := NewWriter(&out, format, columns...)
	for _, row := range rows {
		if err := w.Write(row...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	at := time.Date(2026, 5, 5, 23, 0, 18, 0, time.FixedZone("", 3600))
	columns := []string{"time", "size", "pods", "why"}
	rows := [][]any{{at, uint64(math.MaxUint64), []string{"a/b"}, "x,\"y\"\n\x1b[2J"}, {(*time.Time)(nil), new(int32(-3)), []uint8{1}, math.NaN()}}
	for format, want := range map[Format]string{
		Table: `time                                  size  pods     why
2026-05-05T22:00:18Z  18446744073709551615  ["a/b"]  x,"y"\n\x1b[2J
NULL                                    -3  [1]      NULL
`,
		JSON: `[
{"time":"2026-05-05T22:00:18Z","size":18446744073709551615,"pods":["a/b"],"why":"x,\"y\"\n\u001b[2J"},
{"time":null,"size":-3,"pods":[1],"why":null}
]
`,
		CSV: `time,size,pods,why
2026-05-05T22:00:18Z,18446744073709551615,"[""a/b""]","x,""y""
\x1b[2J"
,-3,[1],
`,
	} {
		if got := written(t, format, columns, rows...); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", format, got, want)
		}
	}
}

func TestNoRows(t *testing.T) {
	for format, want := range map[Format]string{Table: "a  b\n", JSON: "[]\n", CSV: "a,b\n"} {
		if got := written(t, format, []string{"a", "b"}); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}

func TestCSVHasNoFormulas(t *testing.T) {
	for _, formula := range []string{`=HYPERLINK("x")`, "+1+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "\n=1", "＝1"} {
		got, err := csv.NewReader(strings.NewReader(written(t, CSV, []string{formula}, []any{formula}))).ReadAll()
		if err != nil || got[0][0] != "'"+formula || got[1][0] != "'"+formula {
			t.Errorf("%q: got %q, %v", formula, got, err)
		}
	}
}

func TestALongTableStreams(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, Table, "n")
	const rows = 5 * measuredRows
	for i := range rows {
		if err := w.Write(i); err != nil {
			t.Fatal(err)
		}
	}
	if out.Len() == 0 {
		t.Error("nothing was written before Close")
	}
	if err := w.Close(); err != nil || strings.Count(out.String(), "\n") != rows+1 {
		t.Errorf("got %d lines and %v, want %d", strings.Count(out.String(), "\n"), err, rows+1)
	}
}
