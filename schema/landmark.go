package schema

import "time"

// Landmark is something that happens once to a pod or node, by which the clocks
// of two inputs can be compared.
type Landmark struct {
	Kind FactKind `ch:"kind"`
	// Name is the node's for a removal, else the pod's.
	Name string `ch:"subject"`
}

// DatedLandmark is a landmark and the first time that a record states for it.
type DatedLandmark struct {
	Landmark
	Time time.Time `ch:"first"`
}
