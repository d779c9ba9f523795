package ruletest

import (
	"testing"

	"backwake/parsers/rule"
	"backwake/schema"
)

// CheckMessages fails the test unless each log message gives its facts, as Render writes them.
func CheckMessages(t *testing.T, set rule.Set, wants map[string]string) {
	t.Helper()
	for message, want := range wants {
		if got := MessageFacts(set, message); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", message, got, want)
		}
	}
}

// EventCase is an Event, and the facts that it should give as Render writes them.
type EventCase struct {
	Object          schema.Ref
	Reason, Message string
	Want            string
}

// CheckEvents fails the test unless each Event gives its facts.
func CheckEvents(t *testing.T, set rule.Set, cases []EventCase) {
	t.Helper()
	index := rule.NewIndex(set)
	for _, c := range cases {
		if got := Render(index.EventFacts(rule.Occurrence{Object: c.Object, Reason: c.Reason, Message: c.Message})); got != c.Want {
			t.Errorf("%s %s\n got: %s\nwant: %s", c.Reason, c.Message, got, c.Want)
		}
	}
}
