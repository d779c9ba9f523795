package kubeevent

import (
	"math"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// combinedPrefix marks an Event that stands for many, and shows only the latest.
const combinedPrefix = "(combined from similar events): "

// Document reads Events, and applies the index's Event rules to them.
func Document(index *rule.Index) rule.Document {
	return rule.Document{
		Matches: Matches,
		Read: func(v *fastjson.Value, out *emit.Output) error {
			event := Parse(v, stamp.Stamp{Time: out.Context.Time, Slack: out.Context.Slack})
			out.Record(schema.Record{
				Cluster: jsonval.String(v, "clusterName"),
				Time:    event.Last.Time, Slack: event.Last.Slack,
				Source: schema.SourceEvents, Format: schema.FormatEvent, Level: event.level(),
				Message: event.JSON(),
			})
			event.AddFacts(index, out)
			return nil
		},
	}
}

// AddFacts adds the sighting, and what the rules make of each occurrence whose
// time is known, to the last record.
func (e Event) AddFacts(index *rule.Index, out *emit.Output) {
	if e.Deleted {
		return
	}
	out.Fact(e.fact())

	message, combined := strings.CutPrefix(e.Message, combinedPrefix)
	times := []stamp.Stamp{e.First, e.Last}
	switch {
	case combined, e.First.IsZero(), e.Count == 1:
		times = times[1:]
	case !e.Last.Time.After(e.First.Time):
		times = times[:1]
	}
	for _, at := range times {
		for _, fact := range index.EventFacts(rule.Occurrence{
			Time: at.Time, Slack: at.Slack,
			Object: e.Object, Related: e.Related,
			Warning: e.warning(), Reason: e.Reason, Message: message,
			Reporter: e.Reporter, Host: e.Host,
		}) {
			out.Fact(fact)
		}
	}
}

func (e Event) fact() schema.Fact {
	fact := schema.Fact{
		Sighting: schema.Sighting{Time: e.Last.Time, Slack: e.Last.Slack},
		Kind:     schema.FactEvent,
		Object:   e.Object, Related: e.Related,
		Reason: e.Reason, Actor: e.Reporter, Node: e.Host, Key: e.Name, Text: e.Message,
	}
	if e.Message == "" {
		fact.Text = e.Reason
	}
	if e.Count > 0 {
		fact.To = new(int32(min(e.Count, math.MaxInt32)))
	}
	if e.warning() {
		fact.Outcome = schema.OutcomeFailed
	}
	detail := schema.RepeatedEvent{Twin: e.Twin}
	if e.First.Time.Before(e.Last.Time) {
		detail.First = e.First.Time
	}
	if detail != (schema.RepeatedEvent{}) {
		fact.Detail = schema.EncodeDetail(detail)
	}
	return fact
}

func (e Event) warning() bool { return e.Type == "Warning" }

func (e Event) level() schema.Level {
	if e.warning() {
		return schema.LevelWarning
	}
	return schema.LevelInfo
}
