// Package ruletest checks a source's rule tables.
package ruletest

import (
	"fmt"
	"strings"
	"testing"

	"backwake/parsers/rule"
	"backwake/schema"
)

// CheckSamples fails the test unless every message and Event rule has a sample,
// and each sample is matched by its own rule and by no earlier one.
func CheckSamples(t *testing.T, sets ...rule.Set) {
	t.Helper()
	index := rule.NewIndex(sets...)
	for _, set := range sets {
		for _, message := range set.Messages {
			switch found := index.Message(message.Sample, new(rule.Match)); {
			case found == nil:
				t.Errorf("pattern %q does not match its sample %q", message.Pattern, message.Sample)
			case found.Pattern != message.Pattern:
				t.Errorf("pattern %q takes the sample of %q", found.Pattern, message.Pattern)
			}
		}
		for _, event := range set.Events {
			matched := false
			event.Facts = func(rule.Occurrence, rule.Match) []schema.Fact { matched = true; return nil }
			rule.NewIndex(rule.Set{Events: []rule.Event{event}}).EventFacts(rule.Occurrence{Reason: event.Reason, Message: event.Sample})
			if !matched {
				t.Errorf("pattern %q of %s does not match its sample %q", event.Pattern, event.Reason, event.Sample)
			}
		}
	}
}

// MessageFacts gives the facts of a log message, as Render writes them.
func MessageFacts(set rule.Set, message string) string {
	var match rule.Match
	found := rule.NewIndex(set).Message(message, &match)
	if found == nil || found.Facts == nil {
		return ""
	}
	return Render(found.Facts(match))
}

// Render writes facts one to a line, with only the fields that are set, so that
// a test compares one string.
func Render(facts []schema.Fact) string {
	lines := make([]string, len(facts))
	for i, fact := range facts {
		lines[i] = string(fact.Kind)
		for _, field := range [][2]string{
			{"object", fact.Object.Key()}, {"related", fact.Related.Key()}, {"node", fact.Node}, {"group", fact.Group},
			{"actor", fact.Actor}, {"reason", fact.Reason}, {"outcome", string(fact.Outcome)},
			{"from", size(fact.From)}, {"to", size(fact.To)}, {"max", size(fact.Max)},
			{"names", strings.Join(fact.Names, ",")}, {"key", fact.Key}, {"detail", fact.Detail},
		} {
			if field[1] != "" {
				lines[i] += " " + field[0] + "=" + field[1]
			}
		}
	}
	return strings.Join(lines, "\n")
}

func size(n *int32) string {
	if n == nil {
		return ""
	}
	return fmt.Sprint(*n)
}
