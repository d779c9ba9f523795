package correlate

import (
	"time"

	"backwake/schema"
)

// Disorder is how far the clocks of two sources may disagree.
const Disorder = 2 * time.Second

// Findings is a correlator's result for one cluster. The caller fills in each
// incident's cluster and id.
type Findings struct {
	Incidents []schema.Incident
	// Checked, Missing and Assumptions go into the report as they are.
	Checked     []string
	Missing     []schema.Missing
	Assumptions []string
}
