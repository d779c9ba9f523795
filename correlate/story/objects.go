package story

import (
	"slices"
	"strings"

	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// tellWrites tells of the subject being created, edited and deleted. It gives
// the cause of its end, or the zero cause if it lives.
func (t *teller) tellWrites() (end schema.Cause) {
	for _, life := range state.Build[kube.Workload](t.Objects) {
		end = schema.Cause{}
		created := slices.ContainsFunc(t.Objects, func(write schema.Object) bool { return write.Change == schema.ChangeCreate && write.Subresource == "" })
		for _, v := range life.Versions {
			write, evidence := v.Sighting, []schema.Evidence{v.Evidence()}
			name := life.Ref.Kind + " " + life.Ref.Key()
			switch born := v.Object.Meta.CreationTimestamp; {
			case write.Subresource != "":
			case write.Change == schema.ChangeCreate:
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s created %s", write.Actor, name))
			case write.Change == schema.ChangeDelete:
				deleted := link(v.Time, "", schema.Stated, evidence, "%s deleted %s", write.Actor, name)
				t.episode(deleted)
				end = schema.Cause{Type: schema.CauseType(schema.DeletedByUser), Name: write.Actor, Confidence: schema.Proven, Explanation: deleted.What + "."}
			case !created && !born.IsZero():
				t.episode(link(born, "", schema.Stated, evidence, "%s was created", name))
				created = true
			}
			if edited := write.Change == schema.ChangeUpdate || write.Change == schema.ChangePatch; edited && write.Subresource == "" && !isControlPlane(write.Actor) && !t.toldAsRescale(write) {
				t.episode(link(v.Time, "", schema.Stated, evidence, "%s edited %s", write.Actor, name))
			}
		}
	}
	return end
}

// toldAsRescale reports whether a write has its turn as a change of size.
func (t *teller) toldAsRescale(write schema.Object) bool {
	return slices.ContainsFunc(t.Rescales, func(rescale schema.Rescale) bool {
		return rescale.Time.Equal(write.Time) && rescale.Workload == write.Ref.Name && rescale.Actor == write.Actor
	})
}

func isControlPlane(account string) bool {
	return strings.HasPrefix(account, "system:serviceaccount:kube-system:") || strings.HasPrefix(account, "system:kube-")
}

// tellReadiness tells of each time that a pod's sightings show it turning Ready
// or not, which decides its rank in a scale-down, and of its completion.
func (t *teller) tellReadiness() {
	for _, life := range state.Build[kube.Pod](t.Objects) {
		wasReady := false
		for _, v := range life.Versions {
			ready := v.Object.Status.Conditions.Get("Ready")
			if !v.Deleted && v.Object.Status.Phase == "Succeeded" {
				t.episode(link(v.Time, schema.LanePods, schema.Stated, []schema.Evidence{v.Evidence()}, "It ran to completion"))
				t.say("It ran to completion.")
				t.finished = true
				break
			}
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
