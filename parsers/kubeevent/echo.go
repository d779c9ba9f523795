package kubeevent

import (
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"

	"backwake/parsers/emit"
	"backwake/parsers/klog"
	"backwake/parsers/lex"
	"backwake/parsers/rule"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// Echo reports whether the message of the record just added repeats an Event,
// and if so adds the Event's facts to that record. An echo is one occurrence.
func Echo(index *rule.Index, message string, out *emit.Output) bool {
	var event Event
	switch {
	case strings.HasPrefix(message, "Event("):
		event = parseDump(message)
	case strings.HasPrefix(message, `"Event occurred"`):
		event = parseStructured(message)
	}
	if event.Reason == "" {
		return false
	}
	event.Message = strings.TrimSpace(event.Message)
	event.Last = stamp.Stamp{Time: out.Last().Time, Slack: out.Last().Slack}
	event.AddFacts(index, out)
	return true
}

// dump is the grammar of the echo that prints its object as a Go value:
//
//	Event(v1.ObjectReference{Kind:"Pod", Namespace:"shop", Name:"web-1", UID:"…", APIVersion:"v1",
//	ResourceVersion:"1", FieldPath:""}): type: 'Normal' reason: 'Killing' Stopping container app
type dump struct {
	Kind      string `parser:"@Kind"`
	Namespace string `parser:"@Namespace?"`
	Name      string `parser:"@Name"`
	UID       string `parser:"@UID?"`
	Type      string `parser:"@type"`
	Reason    string `parser:"@reason"`
	Message   string `parser:"@Text"`
}

var dumpParser = sync.OnceValue(func() *participle.Parser[dump] {
	return participle.MustBuild[dump](participle.Lexer(lex.Definition{Types: symbols, Scan: scanDump}))
})

func parseDump(message string) Event {
	parsed, err := dumpParser().ParseString("", message)
	if err != nil {
		return Event{}
	}
	return Event{
		Object: schema.Ref{Kind: parsed.Kind, Namespace: parsed.Namespace, Name: parsed.Name, UID: parsed.UID},
		Type:   parsed.Type, Reason: parsed.Reason, Message: parsed.Message,
	}
}

// parseStructured reads the echo of newer components:
//
//	"Event occurred" object="shop/web" kind="ReplicaSet" type="Normal" reason="SuccessfulDelete" message="Deleted pod: web-1"
func parseStructured(message string) Event {
	var event Event
	var kind, object string
	_, fields := klog.Split(message)
	for key, value := range fields.All() {
		switch key {
		case "object":
			object = value
		case "kind":
			kind = value
		case "type":
			event.Type = value
		case "reason":
			event.Reason = value
		case "message", "note":
			event.Message = value
		}
	}
	event.Object = schema.ParseRef(kind, object)
	return event
}
