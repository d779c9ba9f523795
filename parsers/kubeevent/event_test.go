package kubeevent

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"backwake/parsers/emit"
	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

// everyOccurrence gives a fact for each occurrence.
var everyOccurrence = rule.NewIndex(rule.Set{Events: []rule.Event{{
	Pattern: "{all...}",
	Facts: func(o rule.Occurrence, _ rule.Match) []schema.Fact {
		return []schema.Fact{{Kind: "occurrence", Object: o.Object, Related: o.Related, Actor: o.Reporter, Node: o.Host, Reason: o.Reason}}
	},
}}})

// name holds the time 10:00:00.25.
var name = fmt.Sprintf("web.%x", time.Date(2025, 3, 14, 10, 0, 0, 250e6, time.UTC).UnixNano())

func TestOccurrences(t *testing.T) {
	check := func(what, fields, want string) {
		t.Helper()
		text := `{"metadata":{"name":"` + name + `","creationTimestamp":"2025-03-14T10:00:01Z"},"involvedObject":{},"reason":"R",` + fields + `}`
		var got []string
		for _, fact := range ruletest.ReadDocument(t, Document(everyOccurrence), text).Facts {
			if fact.Kind != schema.FactEvent {
				got = append(got, fmt.Sprint(fact.Time.Format("15:04:05.999999"), "+", fact.Slack, " ", fact.Text))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	const first, later = `"2025-03-14T10:00:00Z"`, `"2025-03-14T10:40:00Z"`
	check("once", `"message":"m","count":1,"firstTimestamp":`+first+`,"lastTimestamp":`+first, "10:00:00.25+0s m")
	check("repeated", `"message":"m","count":3,"firstTimestamp":`+first+`,"lastTimestamp":`+later, "10:00:00.25+0s m, 10:40:00+1s m")
	check("twice in a second", `"message":"m","count":2,"firstTimestamp":`+first+`,"lastTimestamp":`+first, "10:00:00.25+0s m")
	check("combined", `"message":"(combined from similar events): m","count":9,"firstTimestamp":`+first+`,"lastTimestamp":`+later, "10:40:00+1s m")
	check("name disagrees", `"message":"m","count":1,"firstTimestamp":`+later+`,"lastTimestamp":`+later, "10:40:00+1s m")
	check("events.k8s.io", `"note":"m","deprecatedCount":3,"deprecatedFirstTimestamp":`+first+`,"deprecatedLastTimestamp":`+later, "10:00:00.25+0s m, 10:40:00+1s m")
	check("series", `"note":"m","eventTime":"2025-03-14T10:00:00.249990Z","series":{"count":2,"lastObservedTime":"2025-03-14T10:05:00.000001Z"},"lastTimestamp":null`,
		"10:00:00.24999+0s m, 10:05:00.000001+0s m")
	check("GKE, once", `"message":"m","lastTimestamp":`+first, "10:00:00.25+0s m")
	check("GKE, repeated", `"message":"m","lastTimestamp":`+later, "10:00:00.25+0s m, 10:40:00+1s m")
	check("one exact time just after the name's", `"message":"m","lastTimestamp":"2025-03-14T10:00:00.250020Z"`, "10:00:00.25002+0s m")
	check("only created", `"message":"m"`, "10:00:01+1s m")
	check("an age", `"message":"m","lastTimestamp":"2025-03-14T09:00:00Z","lastSlackSeconds":60`, "09:00:00+1m0s m")
	check("expired", `"message":"m","deleted":true,"lastTimestamp":`+first, "")
}

const coreEvent = `{"kind":"Event","apiVersion":"v1","metadata":{"name":"e","namespace":"shop","uid":"1"},"type":"Warning","reason":"R","message":"m",
"involvedObject":{"kind":"Pod","namespace":"shop","name":"a","uid":"2"},"related":{"kind":"Pod","namespace":"shop","name":"b"},
"source":{"component":"kubelet","host":"n1"},"count":2,"firstTimestamp":"2025-03-14T10:00:00Z","lastTimestamp":"2025-03-14T10:01:00Z","eventTime":null}`

func TestBothShapesAreStoredAlike(t *testing.T) {
	const newer = `{"kind":"Event","apiVersion":"events.k8s.io/v1","metadata":{"name":"e","namespace":"shop"},"type":"Warning","reason":"R","note":"m",
"regarding":{"kind":"Pod","namespace":"shop","name":"a","uid":"2"},"related":{"kind":"Pod","namespace":"shop","name":"b"},"deprecatedSource":{},
"reportingController":"kubelet","reportingInstance":"n1","deprecatedCount":2,"deprecatedFirstTimestamp":"2025-03-14T10:00:00Z","deprecatedLastTimestamp":"2025-03-14T10:01:00Z"}`
	document := Document(rule.NewIndex())
	core, other := ruletest.ReadDocument(t, document, coreEvent), ruletest.ReadDocument(t, document, newer)
	if core.Records[0] != other.Records[0] {
		t.Errorf("the records differ:\n%v\n%v", core.Records[0], other.Records[0])
	}
	want := `event object=shop/a related=shop/b node=n1 actor=kubelet reason=R outcome=failed to=2 key=e detail={"first":"2025-03-14T10:00:00Z"}`
	if got := ruletest.Render(core.Facts); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

const dumpEcho = `Event(v1.ObjectReference{Kind:"Pod", Namespace:"shop", Name:"web-1", UID:"u", APIVersion:"v1", ResourceVersion:"1", FieldPath:""}): ` +
	`type: 'Normal' reason: 'TriggeredScaleUp' pod triggered scale-up: [{a 1->2 (max: 5)}]`

func echo(index *rule.Index, message string) []schema.Fact {
	out := emit.Output{Batch: &schema.Batch{}}
	out.Record(schema.Record{Message: message})
	Echo(index, message, &out)
	return out.Batch.Facts
}

func TestEcho(t *testing.T) {
	check := func(message, want string) {
		t.Helper()
		got := ""
		if facts := echo(everyOccurrence, message); len(facts) == 2 {
			got = fmt.Sprintf("%v|%s|%s|%s", facts[1].Object, facts[1].Reason, facts[0].Outcome, facts[1].Text)
		}
		if got != want {
			t.Errorf("Echo(%s)\n got %s\nwant %s", message, got, want)
		}
	}
	check(dumpEcho, "{Pod shop web-1 u}|TriggeredScaleUp||pod triggered scale-up: [{a 1->2 (max: 5)}]")
	check(`Event(api.ObjectReference{Kind:"Node", Name:"n:1", ...}): type: 'Warning' reason: 'Failed' it's "gone": 'x'`, `{Node  n:1 }|Failed|failed|it's "gone": 'x'`)
	check(`"Event occurred" object="shop/rs" fieldPath="" kind="ReplicaSet" apiVersion="apps/v1" type="Normal" reason="SuccessfulDelete" message="Deleted pod: p"`,
		"{ReplicaSet shop rs }|SuccessfulDelete||Deleted pod: p")
	check("\"Event occurred\" object=\"n1\" kind=\"Node\" type=\"Warning\" reason=\"R\" action=\"A\" note=<\n\ta\n\tb\n >", "{Node  n1 }|R|failed|a\nb")
	check(dumpEcho[:70], "")
	check("Eventually it worked", "")
}

func FuzzEvents(f *testing.F) {
	f.Add(coreEvent)
	f.Add(dumpEcho)
	f.Add(`"Event occurred" object="a/b" reason="R" message="m"`)
	f.Fuzz(func(t *testing.T, text string) {
		echo(everyOccurrence, text)
		ruletest.ReadDocument(t, Document(everyOccurrence), text)
	})
}

func BenchmarkEcho(b *testing.B) {
	for b.Loop() {
		parseDump(dumpEcho)
	}
}
