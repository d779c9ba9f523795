package analysis

import (
	"context"
	"sync"
	"time"

	"backwake/correlate/paged"
	"backwake/correlate/scaledown"
	"backwake/queries"
	"backwake/schema"
)

// disruptions is the one read that a scope's analyzers share. It reaches as far around the scope as any needs.
type disruptions struct {
	scope scope
	once  sync.Once
	err   error
	// mutex guards the list, which changes as it is read.
	mutex sync.Mutex
	list  *paged.List[queries.Disruption]
}

// sharingDisruptions gives a scope that is complete a read of its own.
func (s scope) sharingDisruptions() scope {
	s.disruptions = &disruptions{scope: s}
	return s
}

// within gives at least those of a window. Their evidence is fetched only when it is asked for.
func (d *disruptions) within(ctx context.Context, reader *queries.Reader, window queries.Window) (queries.Disruptions, error) {
	d.once.Do(func() { d.err = d.load(ctx, reader) })
	d.mutex.Lock()
	defer d.mutex.Unlock()
	from, to := d.list.FirstAfter(window.Since.Add(-time.Nanosecond)), d.list.Len()
	if !window.Until.IsZero() {
		to = d.list.FirstAfter(window.Until)
	}
	return func(yield func(queries.Disruption) bool) {
		for i := from; i < to; i++ {
			next := d.at(i)
			if next.Cited = (citedBy{d, i}); !yield(next) {
				return
			}
		}
	}, d.err
}

func (d *disruptions) load(ctx context.Context, reader *queries.Reader) error {
	const reach = scaledown.Reach + queries.DeletionsReach
	s := d.scope
	window := s.Widen(max(s.beforeCycles(), reach), max(s.CycleWindow, reach))
	if held, err := s.holdsAround(ctx, reader, window, schema.FactEviction, schema.FactPreemption); !held {
		return err
	}
	d.list = paged.NewPool(s.spill, func(one *queries.Disruption) time.Time { return one.Time }).NewList()
	return reader.Disruptions(ctx, window, d.list.Append)
}

func (d *disruptions) at(i int) queries.Disruption {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return *d.list.At(i)
}

// citedBy is the evidence of one disruption.
type citedBy struct {
	of    *disruptions
	index int
}

func (c citedBy) Evidence() []schema.Evidence { return c.of.at(c.index).Evidence() }

func (s scope) hasPodEnds() bool {
	return s.hasFacts(schema.FactPodDeleted, schema.FactPodStopping, schema.FactEviction, schema.FactPreemption)
}

// loadDeletions reads the ends of pods in a window, which is within a scale-down's reach of the scope.
func loadDeletions(ctx context.Context, reader *queries.Reader, s scope, window queries.Window) ([]schema.PodDeletion, error) {
	disruptions, err := s.disruptions.within(ctx, reader, window.Widen(queries.DeletionsReach, queries.DeletionsReach))
	if err != nil {
		return nil, err
	}
	return reader.PodDeletions(ctx, window, disruptions)
}
