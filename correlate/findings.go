package correlate

import (
	"fmt"
	"time"

	"backwake/schema"
)

// Disorder is how far the clocks of two sources may disagree.
const Disorder = 2 * time.Second

// MostActions is how many of the steps of one HPA, or of the calls on one load balancer, an
// incident is made from. It is one value in memory and one row in the store, so it must end somewhere.
const MostActions = 40_000

// Curtailed says that only the history from some time on was read.
func Curtailed(from time.Time) string {
	return fmt.Sprintf("The history is longer than a report holds, so it is told and judged from %s UTC on. For the time before, add --until %s.",
		Clock(from), from.UTC().Format(time.RFC3339))
}

// Findings is a correlator's result for one cluster. The caller fills in each
// incident's cluster and id.
type Findings struct {
	Incidents []schema.Incident
	// Checked, Missing and Assumptions go into the report as they are.
	Checked     []string
	Missing     []schema.Missing
	Assumptions []string
}
