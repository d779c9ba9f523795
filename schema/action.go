package schema

import "time"

// Action is what every row of an action view has. A string that a view leaves
// NULL reads as empty.
type Action struct {
	Cluster string `ch:"cluster"`
	// Time and Slack are as in Record.
	Time  time.Time     `ch:"time"`
	Slack time.Duration `ch:"slack"`
	Cited Citations     `ch:"cited"`
}

// Evidence cites the records that tell of the action.
func (a Action) Evidence() []Evidence {
	if a.Cited == nil {
		return nil
	}
	return a.Cited.Evidence()
}

// Base gives the Action that a view's row embeds.
func (a *Action) Base() *Action { return a }

// Citations hold an action's evidence. A report quotes few of a long history's
// records, so they may lie packed until they are asked for.
type Citations interface{ Evidence() []Evidence }

// Quoted is evidence that is at hand.
type Quoted []Evidence

// Evidence gives the list itself.
func (q Quoted) Evidence() []Evidence { return q }

// Span is a stretch of time that includes both of its ends.
type Span struct {
	From, To time.Time
}
