package correlate

import (
	"cmp"
	"slices"

	"backwake/schema"
)

// Repeats holds facts that say the same again and again. Of those with one key it
// keeps the first, the last, and the first with the highest To, which counts an Event.
type Repeats[K comparable] struct {
	byKey map[K]*repeated
	count int
}

type repeated struct{ first, highest, last numbered }

type numbered struct {
	*schema.Fact
	number int
}

func (n numbered) to() int32 { return *cmp.Or(n.To, new(int32)) }

// Add takes the next fact.
func (r *Repeats[K]) Add(key K, fact schema.Fact) {
	if r.byKey == nil {
		r.byKey = map[K]*repeated{}
	}
	next := numbered{&fact, r.count}
	r.count++
	kept := cmp.Or(r.byKey[key], &repeated{next, next, next})
	if kept.last = next; next.to() > kept.highest.to() {
		kept.highest = next
	}
	r.byKey[key] = kept
}

// Facts gives those that were kept, in the order in which they came.
func (r *Repeats[K]) Facts() (facts []schema.Fact) {
	var all []numbered
	for _, kept := range r.byKey {
		all = append(all, kept.first, kept.highest, kept.last)
	}
	slices.SortFunc(all, func(a, b numbered) int { return a.number - b.number })
	for _, kept := range slices.Compact(all) {
		facts = append(facts, *kept.Fact)
	}
	return facts
}
