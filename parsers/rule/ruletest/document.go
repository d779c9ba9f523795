package ruletest

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/rule"
	"backwake/schema"
)

// ReadDocument reads a JSON text, and gives an empty batch if it is not the
// document's. It fails the test unless the stored message is JSON from which a
// rebuild gets the same rows.
func ReadDocument(t testing.TB, document rule.Document, text string) schema.Batch {
	t.Helper()
	batch := readDocument(document, text, emit.Context{})
	for _, record := range batch.Records {
		if !json.Valid([]byte(record.Message)) {
			t.Fatalf("the stored message is not JSON: %s", record.Message)
		}
		rebuilt := readDocument(document, record.Message, emit.Context{Time: record.Time, Slack: record.Slack, Cluster: record.Cluster})
		if diff := cmp.Diff(batch, rebuilt); diff != "" {
			t.Errorf("a rebuild differs (-read +rebuilt):\n%s", diff)
		}
	}
	return batch
}

func readDocument(document rule.Document, text string, ctx emit.Context) schema.Batch {
	var batch schema.Batch
	if v, err := fastjson.Parse(text); err == nil && document.Matches(v) {
		out := emit.Output{Batch: &batch, Context: ctx}
		if err := document.Read(v, &out); err != nil {
			out.Reject(err.Error())
		}
	}
	return batch
}
