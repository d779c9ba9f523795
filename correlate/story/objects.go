package story

import (
	"strings"

	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// tellWrites tells of the subject being created, edited and deleted.
func (t *teller) tellWrites() {
	for _, life := range state.Build[kube.Workload](t.Objects) {
		created := false
		for _, v := range life.Versions {
			write, evidence := v.Sighting, []schema.Evidence{v.Evidence()}
			name := life.Ref.Kind + " " + life.Ref.Key()
			switch born := v.Object.Meta.CreationTimestamp; {
			case write.Subresource != "":
			case write.Change == schema.ChangeCreate:
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s created %s", write.Actor, name))
				created = true
			case write.Change == schema.ChangeDelete:
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s deleted %s", write.Actor, name))
			case !created && !born.IsZero():
				t.episode(link(born, "", schema.Stated, evidence, "%s was created", name))
				created = true
			}
			if edited := write.Change == schema.ChangeUpdate || write.Change == schema.ChangePatch; edited && write.Subresource == "" && !isControlPlane(write.Actor) {
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s edited %s", write.Actor, name))
			}
		}
	}
}

func isControlPlane(account string) bool {
	return strings.HasPrefix(account, "system:serviceaccount:kube-system:") || strings.HasPrefix(account, "system:kube-")
}

// tellReadiness tells of each time that a pod's sightings show it turning Ready
// or not, which decides its rank in a scale-down.
func (t *teller) tellReadiness() {
	for _, life := range state.Build[kube.Pod](t.Objects) {
		wasReady := false
		for _, v := range life.Versions {
			ready := v.Object.Status.Conditions.Get("Ready")
			if v.Deleted || ready.LastTransitionTime.IsZero() || ready.Holds() == wasReady {
				continue
			}
			wasReady = ready.Holds()
			at, what := ready.LastTransitionTime, "It stopped being Ready"
			if wasReady {
				what = "It became Ready"
			}
			// The condition has whole seconds, and the write that set it has more.
			if near(at, 0, v.Time, 0) && v.Time.After(at) {
				at = v.Time
			}
			t.episode(link(at, schema.LanePods, schema.Stated, []schema.Evidence{v.Evidence()}, "%s", what))
		}
	}
}
