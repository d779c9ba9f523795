package hpa

import (
	"fmt"
	"sort"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// Details is the details of an hpa-scaling incident.
type Details struct {
	// Target is "Kind/name".
	Target *string `json:"target"`
	Steps  []Step  `json:"steps"`
	// Holding says in a sentence why the HPA rests where it does.
	Holding       *string `json:"holding"`
	HoldingReason *Hold   `json:"holding_reason"`
	// Spec is the latest that was seen.
	Spec *Spec `json:"spec"`
	// OtherWrites are the changes of the target's size that the HPA did not make.
	OtherWrites []Write `json:"other_writes"`
	// UnlistedSteps are those that Events count but give no time for.
	UnlistedSteps int `json:"unlisted_steps"`

	name     string
	replayed []step
}

// Account tells of one step: what the metrics said, if known, and then the step
// itself. It is empty for a rescale that this HPA did not make.
func (d Details) Account(rescale schema.Rescale) []schema.Link {
	i := sort.Search(len(d.replayed), func(i int) bool { return !d.replayed[i].rescale.Time.Before(rescale.Time) })
	for _, s := range d.replayed[i:] {
		own := s.rescale
		if own.Time.After(rescale.Time) {
			break
		}
		if own.Namespace != rescale.Namespace || own.HPA != rescale.HPA || own.Workload != rescale.Workload || rescale.ToSize == nil || s.ToSize != *rescale.ToSize {
			continue
		}
		if cause, ok := s.causeLink(); ok {
			return []schema.Link{cause, s.link(d.name)}
		}
		return []schema.Link{s.link(d.name)}
	}
	return nil
}

// Step is one rescale.
type Step struct {
	// Time is nil in a simulation, which gives AfterSeconds.
	Time         *time.Time `json:"time"`
	AfterSeconds *int       `json:"after_seconds,omitempty"`
	FromSize     *int32     `json:"from_size"`
	ToSize       int32      `json:"to_size"`
	// Recommended is the size that the metrics asked for, where it was logged.
	Recommended *int32 `json:"recommended"`
	// LimitedBy is nil when the step cannot be replayed.
	LimitedBy []Limit `json:"limited_by"`
	// Inferred is set when LimitedBy rests only on which limits equal ToSize.
	Inferred bool `json:"inferred"`
	// DelayedSeconds is how long a stabilization window held the step back.
	DelayedSeconds *int    `json:"delayed_seconds"`
	Reason         *string `json:"reason"`
	Explanation    string  `json:"explanation"`
}

// Spec is an HPA's spec with the defaults filled in.
type Spec struct {
	MinReplicas int32    `json:"min_replicas"`
	MaxReplicas int32    `json:"max_replicas"`
	Metrics     []string `json:"metrics"`
	// The directions are nil when the record does not show the behavior.
	ScaleUp   *DirectionSpec `json:"scale_up"`
	ScaleDown *DirectionSpec `json:"scale_down"`
}

// DirectionSpec is the rules of one direction.
type DirectionSpec struct {
	WindowSeconds int    `json:"window_seconds"`
	Rate          string `json:"rate"`
}

// Write is a change of size by another writer.
type Write struct {
	Time     *time.Time `json:"time"`
	Actor    *string    `json:"actor"`
	FromSize *int32     `json:"from_size"`
	ToSize   *int32     `json:"to_size"`
	UndoneAt *time.Time `json:"undone_at"`
}

func specOf(v version, r rules) *Spec {
	spec := &Spec{MinReplicas: r.min, MaxReplicas: r.max, Metrics: []string{}}
	for _, metric := range v.Object.Spec.Metrics {
		source := sourceOf(metric)
		spec.Metrics = append(spec.Metrics, fmt.Sprintf("%s at %s", nameOf(source), source.Target))
	}
	if hasSpec(v) {
		spec.ScaleUp = &DirectionSpec{int(r.up.window.Seconds()), r.rateWords(up)}
		spec.ScaleDown = &DirectionSpec{int(r.down.window.Seconds()), r.rateWords(down)}
	}
	return spec
}

// Tables lays out the steps and the spec.
func (d Details) Tables() []schema.Table {
	var tables []schema.Table
	if len(d.Steps) > 0 {
		steps := schema.Table{Title: "Steps", Columns: []string{"time", "size", "asked for", "limited by", "waited"}}
		for _, s := range d.Steps {
			steps.Rows = append(steps.Rows, s.row())
		}
		tables = append(tables, steps)
	}
	if spec := d.Spec; spec != nil && spec.ScaleUp != nil {
		row := func(name string, rules *DirectionSpec, end int32) []string {
			return []string{name, fmt.Sprint(end), correlate.Duration(seconds(int32(rules.WindowSeconds))), rules.Rate}
		}
		tables = append(tables, schema.Table{
			Title: "Rules", Columns: []string{"direction", "as far as", "window", "rate"},
			Rows: [][]string{row("up", spec.ScaleUp, spec.MaxReplicas), row("down", spec.ScaleDown, spec.MinReplicas)},
		})
	}
	return tables
}

func (s Step) row() []string {
	when, limits, waited := "undated", limitNames(s.LimitedBy), "?"
	switch {
	case s.AfterSeconds != nil:
		when = "+" + correlate.Duration(seconds(int32(*s.AfterSeconds)))
	case s.Time != nil:
		when = correlate.Clock(*s.Time)
	}
	switch {
	case s.LimitedBy == nil:
		limits = "?"
	case len(s.LimitedBy) == 0:
		limits = "nothing"
	case s.Inferred:
		limits += " (inferred)"
	}
	if s.DelayedSeconds != nil {
		waited = ""
		if *s.DelayedSeconds > 0 {
			waited = correlate.Duration(seconds(int32(*s.DelayedSeconds)))
		}
	}
	return []string{when, s.change(), correlate.Size(s.Recommended), limits, waited}
}

func (s Step) change() string { return fmt.Sprintf("%s → %d", correlate.Size(s.FromSize), s.ToSize) }
