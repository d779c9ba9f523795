package schema

import "time"

// Party is who made a call, as the load balancer views give it.
type Party struct {
	Type CallerType `ch:"actor_type"`
	// Account is the cloud's name for the caller. A cluster log has none.
	Account string `ch:"account"`
	// Tool, Version and Inferred are as in Caller.
	Tool     string `ch:"tool"`
	Version  string `ch:"version"`
	Inferred bool   `ch:"inferred"`
}

// LBOperation is a row of the lb_operations view: one cloud operation on a load
// balancer's members, or one attempt that a controller logged.
type LBOperation struct {
	Action
	Party
	// FinishedAt is the time of the last record that tells of it.
	FinishedAt   time.Time `ch:"finished_at"`
	Source       Source    `ch:"source"`
	LoadBalancer string    `ch:"load_balancer"`
	Scope        string    `ch:"scope"`
	// Service and Ingress are "namespace/name".
	Service string   `ch:"service"`
	Ingress string   `ch:"ingress"`
	Verb    LBAction `ch:"action"`
	// Members are nodes where they are known. Targets are the same members, in
	// the same order, as the record names them.
	Members    []string   `ch:"members"`
	Targets    []string   `ch:"targets"`
	MemberKind MemberKind `ch:"member_kind"`
	// Partial is set when Members is not the whole list, whose length is then
	// Total if the record gives it.
	Partial   bool        `ch:"partial"`
	Total     *int32      `ch:"total"`
	Lifecycle LBLifecycle `ch:"lifecycle"`
	Outcome   Outcome     `ch:"outcome"`
	Error     string      `ch:"error"`
	// InCloud is set on a row from a cloud's audit log, and Echo on a
	// controller's own account of a sync that such a row tells of too.
	InCloud bool `ch:"in_cloud"`
	Echo    bool `ch:"echo"`
}

// HealthCheckEdit is a row of the health_check_edits view.
type HealthCheckEdit struct {
	Action
	Party
	Source Source    `ch:"source"`
	Name   string    `ch:"health_check"`
	Verb   CheckVerb `ch:"action"`
	// Settings is the JSON of a Check, or empty if the request is not known.
	Settings    string  `ch:"settings"`
	Description string  `ch:"description"`
	Outcome     Outcome `ch:"outcome"`
	Error       string  `ch:"error"`
}

// Who is the caller's account or, failing that, its type.
func (p Party) Who() string {
	if p.Account != "" {
		return p.Account
	}
	return string(p.Type)
}
