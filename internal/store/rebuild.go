package store

import (
	"context"
	"fmt"
	"time"

	"backwake/parsers"
	"backwake/parsers/emit"
	"backwake/queries"
	"backwake/schema"
)

// rebuildBytes is how much message text is read before its rows are written.
const rebuildBytes = 16 << 20

type recordRow struct {
	Input   schema.InputID `ch:"input"`
	Line    uint64         `ch:"line"`
	Item    uint32         `ch:"item"`
	Cluster string         `ch:"cluster"`
	Time    time.Time      `ch:"time"`
	Slack   time.Duration  `ch:"slack"`
	Source  schema.Source  `ch:"source"`
	Format  schema.Format  `ch:"format"`
	Level   schema.Level   `ch:"level"`
	Caller  string         `ch:"caller"`
	Emitter string         `ch:"emitter"`
	Message string         `ch:"message"`
}

func (r recordRow) record() schema.Record {
	return schema.Record{
		Position: schema.Position{Input: r.Input, Line: r.Line, Item: r.Item},
		Cluster:  r.Cluster, Time: r.Time, Slack: r.Slack, Source: r.Source, Format: r.Format,
		Level: r.Level, Caller: r.Caller, Emitter: r.Emitter, Message: r.Message,
	}
}

// rebuild derives the facts and objects again from the records. The old ones go
// only once the new are stored, so a rebuild that is cut short loses nothing.
func (s *Store) rebuild(ctx context.Context) error {
	fmt.Fprintln(s.opts.Notices, "This version reads more from the stored records; rebuilding their facts, once.")
	var batch schema.Batch
	parser := parsers.NewParser(&emit.Output{Batch: &batch})
	pending := 0
	err := queries.Each(ctx, s.reader, func(row recordRow) error {
		parser.Derive(row.record())
		if pending += len(row.Message); pending < rebuildBytes {
			return nil
		}
		defer batch.Reset()
		pending = 0
		return s.writeDerived(ctx, &batch)
	}, "SELECT * FROM record_rows")
	if err == nil {
		err = s.writeDerived(ctx, &batch)
	}
	for _, table := range []string{factTable.name, objectTable.name} {
		if err == nil {
			err = s.deleteWhere(ctx, table, fmt.Sprint("parser_version < ", parsers.Version))
		}
	}
	return err
}
