package hpa

import (
	"time"
	"unique"

	"backwake/schema"
)

// proposal is the size that the metrics asked for in one sync.
type proposal struct {
	time time.Time
	size int32
	// named is set if its record names the HPA, and not only the target.
	named    bool
	evidence schema.Evidence
}

// proposer is an HPA, which may be unnamed, and its target.
type proposer struct{ hpa, target schema.Ref }

// proposals holds what FactHPAProposal facts say. Each HPA makes one every sync, so the facts are not kept.
type proposals struct {
	// proposers are in the order of their first facts.
	proposers []proposer
	of        map[proposer][]proposal
}

// Add takes an HPA's failure, Event or proposal. Each kind comes in order of time.
func (in *Input) Add(fact schema.Fact) {
	if fact.Kind != schema.FactHPAProposal {
		in.facts = append(in.facts, fact)
		return
	}
	if in.proposals.of == nil {
		in.proposals.of = map[proposer][]proposal{}
	}
	by := proposer{fact.Object, fact.Related}
	known, seen := in.proposals.of[by]
	if !seen {
		in.proposals.proposers = append(in.proposals.proposers, by)
	}
	if fact.To != nil {
		evidence := schema.Evidence{Origin: fact.Origin, Text: unique.Make(fact.Text).Value()}
		known = append(known, proposal{fact.Time, *fact.To, fact.Object.Name != "", evidence})
	}
	in.proposals.of[by] = known
}
