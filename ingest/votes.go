package ingest

import (
	"strings"

	"backwake/schema"
)

// maxVoters bounds the emitters followed, since a shipper's export may name any number.
const maxVoters = 10_000

// votes finds the source of the lines that show none, from the lines of the same
// emitter that do.
type votes struct {
	counts map[writer]*int
	// leaders has the source that most of an emitter's lines showed.
	leaders map[string]schema.Source
}

type writer struct {
	emitter string
	source  schema.Source
}

func (v *votes) add(record *schema.Record) {
	if record.Format != schema.FormatLog || record.Source == schema.SourceLog {
		return
	}
	if v.counts == nil || len(v.counts) > maxVoters {
		v.counts, v.leaders = map[writer]*int{}, map[string]schema.Source{}
	}
	count := v.counts[writer{record.Emitter, record.Source}]
	if count == nil {
		count = new(int)
		v.counts[writer{strings.Clone(record.Emitter), record.Source}] = count
	}
	*count++
	leader := v.leaders[record.Emitter]
	if lead := v.counts[writer{record.Emitter, leader}]; lead == nil || *count > *lead || *count == *lead && record.Source < leader {
		v.leaders[strings.Clone(record.Emitter)] = record.Source
	}
}
