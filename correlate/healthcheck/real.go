package healthcheck

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"backwake/schema"
	"backwake/schema/kube"
)

// realCheck is a check that ingress-gce made, as the audit log tells of it.
type realCheck struct {
	name  string
	edits []Edit
	// check is nil if it was deleted, or no whole body of it was seen.
	check       *schema.Check
	description string
	// editedBy holds the fields that were last changed by anyone but ingress-gce.
	editedBy map[Field]*schema.HealthCheckEdit
	// claimed is set once a backend's incident tells of the check.
	claimed bool
}

func (r *realCheck) exists() bool { return r != nil && r.check != nil }

// apply replays one write. A failed one changes nothing.
func (r *realCheck) apply(call *schema.HealthCheckEdit) {
	edit := Edit{
		Time: schema.When(call.Time), Action: call.Verb, Actor: Actor{call.Type, call.Who()},
		Changes: []string{}, Outcome: call.Outcome, Error: call.Error, evidence: call.Evidence(),
	}
	var sent schema.Check
	switch {
	case call.Outcome == schema.OutcomeFailed:
	case call.Verb == schema.CheckDelete:
		r.check, r.editedBy = nil, map[Field]*schema.HealthCheckEdit{}
	case json.Unmarshal([]byte(call.Settings), &sent) == nil:
		edit.Changes = r.write(call, sent)
	}
	r.edits = append(r.edits, edit)
}

func (r *realCheck) write(call *schema.HealthCheckEdit, sent schema.Check) []string {
	before, changes := *cmp.Or(r.check, &schema.Check{}), []string{}
	if call.Verb == schema.CheckPatch {
		sent = patched(before, sent)
	}
	for _, field := range differing(before, sent) {
		change := fmt.Sprintf("%s %s", field, shown(field.of(sent)))
		if r.exists() {
			change = fmt.Sprintf("%s %s → %s", field, shown(field.of(before)), shown(field.of(sent)))
		}
		changes = append(changes, change)
		// An update holds every field, so without the earlier state it does not
		// show which of them it changed.
		if delete(r.editedBy, field); !call.Type.Reconciles() && (r.exists() || call.Verb != schema.CheckUpdate) {
			r.editedBy[field] = call
		}
	}
	if sent.RequestPath != "" && sent.CheckIntervalSec != 0 && sent.TimeoutSec != 0 {
		r.check = &sent
	}
	r.description = cmp.Or(call.Description, r.description)
	return changes
}

func patched(check, patch schema.Check) schema.Check {
	return schema.Check{
		Type:               cmp.Or(patch.Type, check.Type),
		PortSpecification:  cmp.Or(patch.PortSpecification, check.PortSpecification),
		Port:               cmp.Or(patch.Port, check.Port),
		RequestPath:        cmp.Or(patch.RequestPath, check.RequestPath),
		Host:               cmp.Or(patch.Host, check.Host),
		CheckIntervalSec:   cmp.Or(patch.CheckIntervalSec, check.CheckIntervalSec),
		TimeoutSec:         cmp.Or(patch.TimeoutSec, check.TimeoutSec),
		HealthyThreshold:   cmp.Or(patch.HealthyThreshold, check.HealthyThreshold),
		UnhealthyThreshold: cmp.Or(patch.UnhealthyThreshold, check.UnhealthyThreshold),
	}
}

// realChecks finds the real check of a backend by its name.
type realChecks struct {
	all []*realCheck
	// byOwner is keyed by "namespace/name:port" or by a nodePort. The checks
	// whose names are shortened are under "".
	byOwner map[string][]*realCheck
}

func replayChecks(edits []schema.HealthCheckEdit) realChecks {
	checks, byName := realChecks{byOwner: map[string][]*realCheck{}}, map[string]*realCheck{}
	for i, edit := range edits {
		owner, ok := ownerOfCheck(edit.Name)
		if !ok || edit.Source != schema.SourceGCPAudit {
			continue
		}
		if byName[edit.Name] == nil {
			check := &realCheck{name: edit.Name, editedBy: map[Field]*schema.HealthCheckEdit{}}
			byName[edit.Name], checks.all, checks.byOwner[owner] = check, append(checks.all, check), append(checks.byOwner[owner], check)
		}
		byName[edit.Name].apply(&edits[i])
	}
	return checks
}

// ownerOfCheck gives a key of realChecks.byOwner, if an Ingress backend has the name.
func ownerOfCheck(name string) (string, bool) {
	if rest, ok := strings.CutPrefix(name, kube.NodePortBackendPrefix); ok {
		nodePort, _, _ := strings.Cut(rest, "--")
		return nodePort, true
	}
	if service, port, ok := kube.ServiceOfNEG(name); ok && port != "" {
		return service.Key() + ":" + port, true
	}
	return "", strings.HasPrefix(name, kube.PodNEGPrefix)
}

// of gives nil if the log holds no check of the backend, or those of several
// clusters with nothing to tell them apart.
func (r realChecks) of(b *backend, neg bool) *realCheck {
	found := slices.Clone(r.byOwner[fmt.Sprint(b.port.NodePort)])
	if neg {
		found = slices.DeleteFunc(slices.Concat(r.byOwner[b.ref.Key()+":"+b.wanted.String()], r.byOwner[""]), func(check *realCheck) bool {
			return !kube.NamesNEG(check.name, b.ref, b.wanted.String())
		})
	}
	if names := b.cloudNames(); len(names) > 0 {
		found = slices.DeleteFunc(found, func(check *realCheck) bool { return !slices.Contains(names, check.name) })
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// cloudNames lists the names of all the backends of the backend's Ingresses.
func (b *backend) cloudNames() []string {
	var names []string
	for _, ingress := range b.ingresses {
		names = append(names, ingress.Object.BackendNames()...)
	}
	return names
}

// negName gives the name of the backend's NEG, if an Ingress lists one.
func (b *backend) negName() string {
	for _, name := range b.cloudNames() {
		if kube.NamesNEG(name, b.ref, b.wanted.String()) {
			return name
		}
	}
	return ""
}
