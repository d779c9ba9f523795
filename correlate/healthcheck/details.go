package healthcheck

import (
	"cmp"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// The kinds of backend.
const (
	BackendNEG           = "NEG"
	BackendInstanceGroup = "instance-group"
)

// Details is the details of a health-check incident. What is not known is null.
type Details struct {
	Service   *string  `json:"service"`
	Port      *string  `json:"port"`
	Ingresses []string `json:"ingresses"`
	// Name is the check's name in Compute Engine.
	Name *string `json:"name"`
	Answer
	// IfNEGAdded is the other answer for a manifest that GKE may annotate.
	IfNEGAdded *Answer `json:"if_neg_added"`
	// Actual is the check as the audit log last shows it.
	Actual *schema.Check `json:"actual"`
	Edits  []Edit        `json:"edits"`
}

// Answer is what ingress-gce makes of a backend.
type Answer struct {
	Backend *string `json:"backend"`
	Action  *Action `json:"action"`
	Error   *string `json:"error"`
	// Check is the check that results or, if it is rejected, the one attempted.
	Check  *schema.Check              `json:"check"`
	Origin map[Field]schema.CauseType `json:"origin"`
	// ProbeFrom is the "pod/container" whose probe qualifies.
	ProbeFrom     *string     `json:"probe_from"`
	ProbeRejected []Rejection `json:"probe_rejected"`
	BackendConfig *string     `json:"backend_config"`
}

// Edit is one write to the real check.
type Edit struct {
	Time    *time.Time       `json:"time"`
	Action  schema.CheckVerb `json:"action"`
	Actor   Actor            `json:"actor"`
	Changes []string         `json:"changes"`
	Outcome schema.Outcome   `json:"outcome,omitempty"`
	Error   string           `json:"error,omitempty"`

	evidence []schema.Evidence
}

// Actor is who made an edit.
type Actor struct {
	Type schema.CallerType `json:"type"`
	Name string            `json:"name"`
}

func (a Actor) String() string {
	if a.Type == schema.CallerIngressController {
		return "ingress-gce"
	}
	return a.Name
}

func newDetails() Details {
	return Details{Ingresses: []string{}, Edits: []Edit{}, Answer: derivation{rejected: []Rejection{}}.answer()}
}

func (d derivation) answer() Answer {
	answer := Answer{
		Action: correlate.Known(d.action), Error: correlate.Known(d.err), BackendConfig: correlate.Known(d.configName),
		Origin: map[Field]schema.CauseType{}, ProbeRejected: d.rejected,
	}
	if d.check != nil {
		answer.Backend, answer.Check, answer.Origin = backendKind(d.neg), &d.check.Check, d.check.origin
	}
	if d.probe != nil {
		answer.ProbeFrom = new(d.probe.String())
	}
	return answer
}

func backendKind(neg bool) *string {
	if neg {
		return new(BackendNEG)
	}
	return new(BackendInstanceGroup)
}

// Tables lays out the checks field by field, the probes passed over and the edits.
func (d Details) Tables() []schema.Table {
	var tables []schema.Table
	if d.Check != nil {
		tables = append(tables, d.checkTable("The check", d.Actual))
	}
	if d.IfNEGAdded != nil && d.IfNEGAdded.Check != nil {
		tables = append(tables, d.IfNEGAdded.checkTable("The check if GKE adds the NEG annotation", nil))
	}
	rejected := d.ProbeRejected
	if d.Check == nil && d.IfNEGAdded != nil {
		rejected = d.IfNEGAdded.ProbeRejected
	}
	if len(rejected) > 0 {
		table := schema.Table{Title: "Probes passed over", Columns: []string{"pod", "container", "why"}}
		for _, r := range rejected {
			table.Rows = append(table.Rows, []string{r.Pod, r.Container, r.Why})
		}
		tables = append(tables, table)
	}
	return tables
}

func (a Answer) checkTable(title string, actual *schema.Check) schema.Table {
	table := schema.Table{Title: title, Columns: []string{"field", "value", "from"}}
	differs := actual != nil && len(differing(*actual, *a.Check)) > 0
	if differs {
		table.Columns = append(table.Columns, "in the cloud now")
	}
	for _, field := range fields {
		value := field.of(*a.Check)
		if value == "" && field == FieldPort && a.Check.PortSpecification == "" {
			value = "the nodePort"
		}
		row := []string{string(field), shown(value), string(a.Origin[field])}
		if differs {
			row = append(row, shown(field.of(*actual)))
		}
		if value != "" || differs && field.of(*actual) != "" {
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

func shown(value string) string { return cmp.Or(value, "(none)") }

func (e Edit) link() schema.Link {
	what := e.Actor.String() + " " + map[schema.CheckVerb]string{
		schema.CheckCreate: "created", schema.CheckUpdate: "updated", schema.CheckPatch: "updated", schema.CheckDelete: "deleted",
	}[e.Action] + " the check"
	switch {
	case e.Outcome == schema.OutcomeFailed:
		what = e.Actor.String() + " failed to " + string(e.Action) + " the check: " + e.Error
	case len(e.Changes) > 0:
		what += ": " + strings.Join(e.Changes, ", ")
	}
	return schema.Link{Time: e.Time, What: what, Basis: schema.Stated, Evidence: e.evidence, Episode: 1}
}
