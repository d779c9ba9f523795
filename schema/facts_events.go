package schema

import "time"

// RepeatedEvent is the detail of a FactEvent that says what has been said before.
// The fact's own time is that of the last occurrence.
type RepeatedEvent struct {
	// First is set if an earlier occurrence is known.
	First time.Time `json:"first,omitzero"`
	// Twin tells apart the Events that one listing shows alike and without their names.
	Twin int `json:"twin,omitempty"`
}
