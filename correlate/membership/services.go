package membership

import (
	"maps"
	"reflect"

	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// serviceState is a Service's latest life, as far as it has been read.
type serviceState struct {
	life int
	last kube.Service
	// written is as the last write left it, or nil.
	written *kube.Service
}

// advance takes the next version, and gives its edit. That leaves out the writes
// that are seen to change only labels or the selector, which start no sync.
func (s *serviceState) advance(version state.Version[kube.Service]) (edit moment, ok bool) {
	seen, after := version.Sighting, version.Object
	if version.Life > s.life {
		*s = serviceState{life: version.Life}
	}
	var before *kube.Service
	if version.Life == s.life {
		if before, s.last = s.written, after; seen.Change != schema.ChangeSnapshot {
			s.written = &after
		}
	}
	what := seen.Actor + " edited Service " + seen.Ref.Key()
	switch {
	case seen.Change == schema.ChangeSnapshot:
		return edit, false
	case seen.Change == schema.ChangeCreate:
		what = seen.Actor + " created Service " + seen.Ref.Key()
	case seen.Change == schema.ChangeDelete:
		what = seen.Actor + " deleted Service " + seen.Ref.Key()
	case before == nil || !version.Whole:
	case !reflect.DeepEqual(syncedSpec(*before), syncedSpec(after)):
		what += " (its spec)"
	case !maps.Equal(before.Meta.Annotations, after.Meta.Annotations):
		what += " (its annotations)"
	case !maps.Equal(before.Meta.Labels, after.Meta.Labels) || !maps.Equal(before.Spec.Selector, after.Spec.Selector):
		return edit, false
	}
	return moment{Span: spanOf(version), Subject: seen.Ref.Key(), Change: seen.Change, What: what, Evidence: version.Evidence()}, true
}

func syncedSpec(service kube.Service) kube.ServiceSpec {
	service.Spec.Selector = nil
	return service.Spec
}
