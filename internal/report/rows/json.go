package rows

import (
	"bufio"
	"strings"

	"backwake/internal/report/inert"
)

// jsonEncoder writes one object a line. A bufio.Writer keeps its first error,
// so the last write of a row reports for them all.
type jsonEncoder struct {
	out     *bufio.Writer
	keys    []string
	started bool
}

func newJSONEncoder(out *bufio.Writer, columns []string) *jsonEncoder {
	keys := make([]string, len(columns))
	for i, column := range columns {
		keys[i], _ = inert.JSON(column) // A string always encodes.
	}
	return &jsonEncoder{out: out, keys: keys}
}

func (e *jsonEncoder) row(cells []any) error {
	opening := ",\n{"
	if !e.started {
		opening, e.started = "[\n{", true
	}
	members := make([]string, len(cells))
	for i, cell := range cells {
		value, err := inert.JSON(cell)
		if err != nil {
			return err
		}
		members[i] = e.keys[i] + ":" + value
	}
	_, err := e.out.WriteString(opening + strings.Join(members, ",") + "}")
	return err
}

func (e *jsonEncoder) end() error {
	closing := "\n]\n"
	if !e.started {
		closing = "[]\n"
	}
	_, err := e.out.WriteString(closing)
	return err
}
