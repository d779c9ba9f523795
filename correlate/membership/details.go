package membership

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// Details is the details of an lb-membership incident. What is not known is null.
type Details struct {
	LoadBalancer *string `json:"load_balancer"`
	Service      *string `json:"service"`
	Ingress      *string `json:"ingress"`
	// ServiceUIDPrefix is what the load balancer's name holds of its Service's UID.
	ServiceUIDPrefix *string `json:"service_uid_prefix"`
	// Members are those after the last change.
	Members []string `json:"members"`
	// MembersComplete is false if Members are only those seen being added.
	MembersComplete bool `json:"members_complete"`
	// Pools are those of the members that came back or, if none did, of all members.
	Pools   []string `json:"pools"`
	Changes []Change `json:"changes"`
	Reverts []Revert `json:"reverts"`
	// UndoneAdditions are the reverse of Reverts.
	UndoneAdditions []UndoneAddition `json:"undone_additions"`
	Failures        []Failure        `json:"failures"`
}

// Actor is who made a call.
type Actor struct {
	Type schema.CallerType `json:"type"`
	Name string            `json:"name"`
	Tool string            `json:"tool,omitempty"`
}

// Change is one change of the members.
type Change struct {
	Time    *time.Time      `json:"time"`
	Action  schema.LBAction `json:"action"`
	Members []string        `json:"members"`
	Actor   Actor           `json:"actor"`
	// Reason says why these members, and Trigger what started the sync.
	Reason      string       `json:"reason"`
	Trigger     *string      `json:"trigger"`
	TriggerType *TriggerType `json:"trigger_type"`
	// Cited has the change's records, for those who retell it.
	Cited schema.Citations `json:"-"`
}

// Revert is a removal that someone else undid.
type Revert struct {
	Members     []string     `json:"members"`
	RemovedAt   *time.Time   `json:"removed_at"`
	RemovedBy   string       `json:"removed_by"`
	RestoredAt  *time.Time   `json:"restored_at"`
	RestoredBy  string       `json:"restored_by"`
	Trigger     *string      `json:"trigger"`
	TriggerType *TriggerType `json:"trigger_type"`
}

// UndoneAddition is an addition that a controller or Terraform undid.
type UndoneAddition struct {
	Members   []string   `json:"members"`
	AddedAt   *time.Time `json:"added_at"`
	AddedBy   string     `json:"added_by"`
	RemovedAt *time.Time `json:"removed_at"`
	RemovedBy string     `json:"removed_by"`
}

// Failure is the attempts that failed with one error. Members and Error are the last one's.
type Failure struct {
	First   *time.Time `json:"first"`
	Last    *time.Time `json:"last"`
	Count   int        `json:"count"`
	Members []string   `json:"members"`
	Actor   Actor      `json:"actor"`
	Error   string     `json:"error"`
}

func actorOf(party schema.Party) Actor { return Actor{party.Type, party.Who(), party.Tool} }

// shortName is a controller's type, and anyone else's account.
func shortName(party schema.Party) string {
	if party.Type.Reconciles() {
		return string(party.Type)
	}
	return party.Who()
}

func (s *story) details() Details {
	d := Details{
		LoadBalancer: correlate.Known(s.balancer), Service: correlate.Known(s.service), Ingress: correlate.Known(s.ingress),
		ServiceUIDPrefix: correlate.Known(uidPrefix(s.balancer)),
		Members:          append([]string{}, slices.Sorted(maps.Keys(s.present))...), MembersComplete: s.complete, Pools: poolNames(s.affectedPools()),
		Changes: []Change{}, Reverts: []Revert{}, UndoneAdditions: []UndoneAddition{}, Failures: []Failure{},
	}
	for _, c := range s.changes {
		d.Changes = append(d.Changes, Change{
			schema.When(c.Time), c.action, append([]string{}, c.members...), actorOf(c.Party),
			c.reason, correlate.Known(c.trigger.text), correlate.Known(c.trigger.kind), c.Cited,
		})
	}
	for _, r := range s.reverts {
		d.Reverts = append(d.Reverts, Revert{
			r.members, schema.When(r.done.Time), shortName(r.done.Party), schema.When(r.undoing.Time), shortName(r.undoing.Party),
			correlate.Known(r.undoing.trigger.text), correlate.Known(r.undoing.trigger.kind),
		})
	}
	for _, r := range s.purges {
		d.UndoneAdditions = append(d.UndoneAdditions, UndoneAddition{
			r.members, schema.When(r.done.Time), shortName(r.done.Party), schema.When(r.undoing.Time), shortName(r.undoing.Party),
		})
	}
	for _, f := range s.failures {
		d.Failures = append(d.Failures, Failure{schema.When(f.first.Time), schema.When(f.last.Time), f.count, append([]string{}, f.members...), actorOf(f.party), f.err})
	}
	return d
}

// uidPrefix puts the dashes back into a name that was made from a UID.
func uidPrefix(balancer string) string {
	if !kube.NamedForService(balancer) {
		return ""
	}
	return balancer[1:9] + "-" + balancer[9:13] + "-" + balancer[13:17] + "-" + balancer[17:21] + "-" + balancer[21:]
}

// restored lists the members that came back.
func (s *story) restored() []string {
	var members []string
	for _, r := range s.reverts {
		members = append(members, r.members...)
	}
	slices.Sort(members)
	return slices.Compact(members)
}

func (s *story) affectedPools() []pool {
	if len(s.reverts) > 0 {
		return s.cluster.poolsOf(s.restored())
	}
	return s.cluster.poolsOf(slices.Collect(maps.Keys(s.present)))
}

// Tables lays out the reverts or, where there is none, the changes.
func (d Details) Tables() []schema.Table {
	if len(d.Reverts) > 0 {
		table := schema.Table{Title: "Reverts", Columns: []string{"removed", "members", "back after", "what started the sync"}}
		for _, r := range d.Reverts {
			gap := "?"
			if r.RemovedAt != nil && r.RestoredAt != nil {
				gap = correlate.Duration(r.RestoredAt.Sub(*r.RemovedAt))
			}
			table.Rows = append(table.Rows, []string{clock(r.RemovedAt), correlate.List(r.Members), gap, *cmp.Or(r.Trigger, new("a call by "+r.RestoredBy))})
		}
		return []schema.Table{table}
	}
	if len(d.Changes) == 0 {
		return nil
	}
	table := schema.Table{Title: "Changes", Columns: []string{"time", "by", "change", "what started the sync"}}
	for _, c := range d.Changes {
		by := shortName(schema.Party{Type: c.Actor.Type, Account: c.Actor.Name})
		table.Rows = append(table.Rows, []string{clock(c.Time), by, string(c.Action) + " " + cmp.Or(correlate.List(c.Members), "no member"), *cmp.Or(c.Trigger, new(""))})
	}
	return []schema.Table{table}
}

func clock(t *time.Time) string { return correlate.Clock(*cmp.Or(t, &time.Time{})) }
