package parsers

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"backwake/parsers/clock"
	"backwake/parsers/emit"
	"backwake/parsers/frame"
	"backwake/schema"
)

const plainLine = "I0505 10:00:00.000000       1 static_autoscaler.go:274] Starting main loop"

func newTestParser() (*Parser, *emit.Output) {
	out := &emit.Output{Batch: &schema.Batch{}}
	parser := NewParser(out)
	parser.Dater = &clock.Calendar{Until: time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC), Zone: time.UTC}
	return parser, out
}

func TestPlainLineAllocatesNothing(t *testing.T) {
	parser, out := newTestParser()
	allocations := testing.AllocsPerRun(100, func() {
		out.Batch.Reset()
		parser.Parse(frame.Frame{Text: "I0505 10:00:00.000000       1 reflector.go:428] Caches populated for *v1.Pod"})
	})
	if allocations > 0 || len(out.Batch.Records) != 1 {
		t.Errorf("%v allocations for %d records", allocations, len(out.Batch.Records))
	}
}

// FuzzParse runs any text through the framer and the parser, and then its
// records through Derive.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		plainLine + " a=<\n\tb\n >\n",
		"2026-05-05T10:00:00Z stderr P " + plainLine + "\n2026-05-05T10:00:00Z stderr F x\n",
		`{"log":"a","stream":"stderr","time":"2026-05-05T10:00:00Z"}` + "\n" + `{"log":"b=\u003c\n","stream":"stderr"}`,
		"{\"kind\":\"PodList\",\"items\":[\n{\"metadata\":{\"name\":\"a\"}},\n{}\n],\"b\":[1,\"\\\"\"]}",
		"items:\n- kind: Pod\n  metadata: &a\n    name: a\n  spec:\n    <<: *a\nkind: List\n---\nkind: Node\n",
		"@timestamp,@message\n2026-05-05 10:00:00.000,\"a\"\"\nb\"\n",
		"\x1b[1m==== START logs for container c of pod n/p ====\u00a0\nName: a\nEvents: <none>\n",
	} {
		f.Add(seed)
	}
	// Each rule's sample leads the fuzzer to that rule's own reading of a message.
	for _, set := range sources() {
		for _, message := range set.Messages {
			f.Add("I0505 10:00:00.000000       1 a.go:1] " + message.Sample)
		}
		for _, event := range set.Events {
			f.Add("5m Normal " + cmp.Or(event.Reason, "Any") + " pod/a " + event.Sample)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		parser, out := newTestParser()
		err := new(frame.Framer).Read(frame.Clean(strings.NewReader(text)), func(next frame.Frame) error {
			next.Text = strings.Clone(next.Text)
			parser.Parse(next)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		again := &emit.Output{Batch: &schema.Batch{}}
		for _, record := range out.Batch.Records {
			NewParser(again).Derive(record)
		}
		if len(again.Batch.Records) != len(out.Batch.Records) {
			t.Errorf("%d records became %d", len(out.Batch.Records), len(again.Batch.Records))
		}
	})
}

// FuzzStream gives the framer of a partition one line in each message.
func FuzzStream(f *testing.F) {
	f.Add(plainLine + " a=<\n\tb\n >\n{\n  \"kind\": \"Pod\"\n}\nkind: Node\n2026-05-05T10:00:00Z stderr P a\nName: a\n  Message: b\n")
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		stream := frame.Stream{Yield: func(next frame.Frame, _ time.Time) {
			if next.Line >= uint64(len(lines)) {
				t.Errorf("a frame is at offset %d of %d", next.Line, len(lines))
			}
		}}
		for offset, line := range lines {
			stream.Add(frame.Message{Offset: uint64(offset), Value: []byte(line)})
		}
		stream.Flush()
		if _, held := stream.Held(); held {
			t.Error("a message is held after a flush")
		}
	})
}
