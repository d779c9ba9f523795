// Package cloudtest checks and times the readers of cloud audit records.
package cloudtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

// secret stands in test records wherever a real one may hold a secret.
const secret = "hunter2"

// Read reads a text with the first of a set's documents that matches, and again
// as a rebuild would. It fails the test if the two differ.
func Read(t *testing.T, set rule.Set, text string) schema.Batch {
	t.Helper()
	first := func(v *fastjson.Value) int {
		return slices.IndexFunc(set.Documents, func(document rule.Document) bool { return document.Matches(v) })
	}
	return ruletest.ReadDocument(t, rule.Document{
		Matches: func(v *fastjson.Value) bool { return first(v) >= 0 },
		Read:    func(v *fastjson.Value, out *emit.Output) error { return set.Documents[first(v)].Read(v, out) },
	}, text)
}

// Check fails the test unless a text is stored as one record, without the word
// hunter2, and gives the facts that ruletest.Render writes as want.
func Check(t *testing.T, set rule.Set, text, want string) {
	t.Helper()
	batch := Read(t, set, text)
	if len(batch.Records) != 1 || strings.Contains(batch.Records[0].Message, secret) {
		t.Errorf("%s\nis stored as %+v", text, batch.Records)
	}
	if got := ruletest.Render(batch.Facts); got != want {
		t.Errorf("%s\n got %s\nwant %s", text, got, want)
	}
}

// Benchmark times the reading of records, one to a line, by a set's first document.
func Benchmark(b *testing.B, set rule.Set, lines string) {
	var parser fastjson.Parser
	document, out := set.Documents[0], emit.Output{Batch: &schema.Batch{}}
	b.SetBytes(int64(len(lines)))
	for b.Loop() {
		out.Batch.Reset()
		for line := range strings.Lines(lines) {
			if v, err := parser.Parse(line); err != nil || !document.Matches(v) || document.Read(v, &out) != nil {
				b.Fatalf("not read: %s", line)
			}
		}
	}
}
