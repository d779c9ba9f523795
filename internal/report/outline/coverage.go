package outline

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"backwake/schema"
)

func read(coverage schema.Coverage) string {
	sentence := "Read " + count(int(coverage.Records), "record") + "."
	if coverage.Unrecognized > 0 {
		sentence += fmt.Sprintf(" Kept %s in no known format.", count(int(coverage.Unrecognized), "line"))
	}
	if coverage.Rejected > 0 {
		sentence += fmt.Sprintf(" Rejected %s that could not be read.", count(int(coverage.Rejected), "record"))
	}
	return sentence
}

func sources(sources []schema.SourceCoverage) schema.Table {
	table := schema.Table{Columns: []string{"source", "records", "time"}}
	for _, source := range sources {
		table.Rows = append(table.Rows, []string{string(source.Source), humanize.Comma(int64(source.Records)), cmp.Or(span(source.From, source.To, dateLayout), "undated")})
	}
	return table
}
