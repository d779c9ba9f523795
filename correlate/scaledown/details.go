package scaledown

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// Details is the details of a replica-scale-down incident.
type Details struct {
	// Set is "Kind/name" of the ReplicaSet or ReplicationController.
	Set      string   `json:"set"`
	FromSize *int32   `json:"from_size"`
	ToSize   *int32   `json:"to_size"`
	Victims  []Victim `json:"victims"`
	// Survivors are those whose state is known.
	Survivors []Pod `json:"survivors"`
}

// Victim is a pod that was deleted.
type Victim struct {
	Pod
	Rule Rule `json:"rule"`
	// TiedWith are the survivors that could have gone in its place.
	TiedWith []string `json:"tied_with"`
	Why      string   `json:"why"`
}

// Pod is one of the set's pods.
type Pod struct {
	Name string  `json:"pod"`
	Node *string `json:"node"`
	// State is nil when the records do not show it.
	State *PodState `json:"state"`
}

// PodState is what the controller ranked a pod by.
type PodState struct {
	Phase string `json:"phase"`
	Ready bool   `json:"ready"`
	// The ages are nil when the records lack the time.
	ReadySeconds *int   `json:"ready_seconds"`
	AgeSeconds   *int   `json:"age_seconds"`
	DeletionCost int32  `json:"deletion_cost"`
	Restarts     int32  `json:"restarts"`
	UID          string `json:"uid"`
}

func (l lineup) details(set schema.Ref, from, to *int32) Details {
	details := Details{Set: set.Kind + "/" + set.Name, FromSize: from, ToSize: to, Victims: []Victim{}, Survivors: []Pod{}}
	for i, v := range l.verdicts {
		details.Victims = append(details.Victims, Victim{l.describe(l.victims[i]), v.rule, append([]string{}, v.tiedWith...), v.why})
	}
	slices.SortFunc(details.Victims, func(a, b Victim) int {
		return cmp.Or(a.Rule.position()-b.Rule.position(), cmp.Compare(a.Name, b.Name))
	})
	if to == nil || len(l.survivors) <= int(*to) {
		for _, survivor := range l.survivors {
			details.Survivors = append(details.Survivors, l.describe(survivor))
		}
	}
	return details
}

func (r ranking) describe(c candidate) Pod {
	age := func(t time.Time) *int {
		if t.IsZero() || r.now.IsZero() {
			return nil
		}
		return new(int(max(r.now.Sub(t), 0).Round(time.Second).Seconds()))
	}
	described := Pod{Name: c.name}
	if c.node != "" {
		described.Node = &c.node
	}
	if c.evidence != (schema.Evidence{}) {
		described.State = &PodState{c.phase, c.ready, age(c.readySince), age(c.created), c.cost, c.restarts, c.uid}
	}
	return described
}

// column is a part of the pods' state that is shown when a rule turns on it.
type column struct {
	title string
	rule  Rule
	cell  func(PodState) string
}

func columns() []column {
	const uidShown = 8
	return []column{
		{"cost", RuleDeletionCost, func(s PodState) string { return fmt.Sprint(s.DeletionCost) }},
		{"restarts", RuleRestarts, func(s PodState) string { return fmt.Sprint(s.Restarts) }},
		{"age", RuleCreationAge, func(s PodState) string { return ageWords(s.AgeSeconds) }},
		{"uid", RuleUID, func(s PodState) string { return s.UID[:min(len(s.UID), uidShown)] }},
	}
}

// Tables puts the victims beside the survivors.
func (d Details) Tables() []schema.Table {
	if len(d.Victims) == 0 {
		return nil
	}
	shown := slices.DeleteFunc(columns(), func(c column) bool {
		return !slices.ContainsFunc(d.Victims, func(v Victim) bool { return v.Rule == c.rule })
	})
	table := schema.Table{Title: "Pods", Columns: []string{"pod", "deleted by", "node", "state"}}
	for _, c := range shown {
		table.Columns = append(table.Columns, c.title)
	}
	add := func(p Pod, fate string) {
		row := []string{p.Name, fate, *cmp.Or(p.Node, new("")), p.stateWords()}
		for _, c := range shown {
			cell := "?"
			if p.State != nil {
				cell = c.cell(*p.State)
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	for _, victim := range d.Victims {
		add(victim.Pod, string(victim.Rule))
	}
	for _, survivor := range d.Survivors {
		add(survivor, "(stays)")
	}
	return []schema.Table{table}
}

func (p Pod) stateWords() string {
	switch {
	case p.State == nil:
		return "?"
	case p.State.Ready && p.State.ReadySeconds != nil:
		return "Ready " + ageWords(p.State.ReadySeconds)
	case p.State.Ready:
		return "Ready"
	case p.State.Phase == "Running":
		return "not Ready"
	}
	return p.State.Phase
}

func ageWords(seconds *int) string {
	if seconds == nil {
		return "?"
	}
	return correlate.Duration(time.Duration(*seconds) * time.Second)
}
