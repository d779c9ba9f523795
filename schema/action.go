package schema

import "time"

// Action is what every row of an action view has. A string that a view leaves
// NULL reads as empty.
type Action struct {
	Cluster string `ch:"cluster"`
	// Time and Slack are as in Record.
	Time     time.Time     `ch:"time"`
	Slack    time.Duration `ch:"slack"`
	Evidence []Evidence    `ch:"cited"`
}

// Abridge keeps only the first of its records.
func (a *Action) Abridge() {
	if len(a.Evidence) > 1 {
		a.Evidence = []Evidence{a.Evidence[0]}
	}
}

// Span is a stretch of time that includes both of its ends.
type Span struct {
	From, To time.Time
}
