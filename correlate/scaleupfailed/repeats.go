package scaleupfailed

import (
	"iter"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// ThinBackoffs leaves out most of the facts that say, every loop, that a group is in backoff.
// It keeps both ends of each stretch of longestBackoff, so a span as long that had one still does.
func ThinBackoffs(backoffs iter.Seq[schema.Fact]) []schema.Fact {
	type stretch struct {
		group, reason string
		pod           schema.Ref
		from          time.Time
	}
	var repeats correlate.Repeats[stretch]
	for backoff := range backoffs {
		key := stretch{group: backoff.Group, reason: backoff.Reason, from: backoff.Time.Truncate(longestBackoff)}
		// Each refusal of a pod may point to another group.
		if backoff.Group == "" {
			key.pod, key.from = backoff.Object, backoff.Time
		}
		repeats.Add(key, backoff)
	}
	return repeats.Facts()
}

// ThinStatuses leaves out most of each group's statuses, but not its last.
func ThinStatuses(statuses iter.Seq[schema.Fact]) []schema.Fact {
	var repeats correlate.Repeats[string]
	for status := range statuses {
		repeats.Add(status.Group, status)
	}
	return repeats.Facts()
}
