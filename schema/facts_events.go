package schema

import "time"

// RepeatedEvent is the detail of a FactEvent that first happened before the
// fact's own time, which is that of its last occurrence.
type RepeatedEvent struct {
	First time.Time `json:"first"`
}
