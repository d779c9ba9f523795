// Package rule is how a source says what its records mean. Each source exports
// a Set of table rows; the readers of logs, Events, audit records and objects
// apply them.
package rule

import (
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/schema"
)

// Set is the rules of one source.
type Set struct {
	Messages  []Message
	Events    []Event
	Requests  []Request
	Objects   []Object
	Documents []Document
}

// Message is one spelling of a log message. The first that matches is used.
type Message struct {
	// Pattern matches a whole message; of a structured line, its quoted part.
	// {name} captures a word, and {name...} any text, even none. It starts with
	// a letter, or with one {name} and a space before one.
	Pattern string
	// Source is the writer, or empty if several programs write this message.
	Source schema.Source
	// Sample is a real message without its header. Tests require one.
	Sample string
	// Facts is nil for a message that only shows who wrote the log.
	Facts func(Match) []schema.Fact
}

// Event is one spelling of a Kubernetes Event, however it was seen. Every rule
// that matches is used.
type Event struct {
	// Reason is the Event's reason, or empty for any.
	Reason string
	// Pattern is as in Message, but may start with anything. The prefix of a
	// combined Event has been removed.
	Pattern string
	// Sample is a real message. Tests require one.
	Sample string
	// Facts is called once for each occurrence whose time is known. A fact
	// without a time or text of its own takes the occurrence's.
	Facts func(Occurrence, Match) []schema.Fact
}

// Occurrence is one time that an Event happened.
type Occurrence struct {
	Time            time.Time
	Slack           time.Duration
	Object, Related schema.Ref
	Warning         bool
	Reason, Message string
	// Reporter is the component, and Host its node, where known.
	Reporter, Host string
}

// Request reads completed API requests in an audit log. Every rule that
// matches is used.
type Request struct {
	// Resource is the plural, with any subresource: "pods", "pods/eviction".
	// "*/scale" matches that subresource of any resource.
	Resource string
	Verbs    []string
	// Facts gives the call's facts. One without a key or text of its own takes
	// the call's ID and a one-line summary.
	Facts func(Call) []schema.Fact
}

// Call is one completed API request. The bodies have been through the
// allow-list, may be nil, and are valid only during the call of Facts.
type Call struct {
	Verb string
	// Object has the name and UID from the bodies where objectRef lacks them.
	Object      schema.Ref
	Subresource string
	// User is the account that acted, and UserPod its pod where the token says.
	User, UserPod, UserAgent string
	Outcome                  schema.Outcome
	Request                  *fastjson.Value
	// ParseResponse is put off, since the body is large and most rules do not read it.
	ParseResponse func() *fastjson.Value
}

// Response is the response's body, or nil.
func (c Call) Response() *fastjson.Value {
	if c.ParseResponse == nil {
		return nil
	}
	return c.ParseResponse()
}

// Object reads snapshots of one kind of object. Every rule that matches is used.
type Object struct {
	Kind string
	// Facts gives the snapshot's facts. The body has been through the
	// allow-list, and is valid only during the call. A fact without a text of
	// its own takes the object's kind and name.
	Facts func(object schema.Object, body *fastjson.Value) []schema.Fact
}

// Document is a JSON format with a reader of its own. The first that matches
// is used.
type Document struct {
	// Matches must be quick, since every JSON value is offered to it. It also
	// accepts the message that Read stored.
	Matches func(*fastjson.Value) bool
	// Read adds one record, whose message holds no secret, and its facts.
	// Reading that message again gives the same facts. An error rejects the
	// value, and must not quote it.
	Read func(*fastjson.Value, *emit.Output) error
}
