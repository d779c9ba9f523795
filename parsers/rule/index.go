package rule

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"backwake/parsers/klog"
	"backwake/schema"
)

// Index finds the rules for a record. It is safe for concurrent use.
type Index struct {
	// Messages are filed under their first word or, if that is a capture,
	// their second, so most lines cost two map look-ups.
	byFirstWord, bySecondWord map[string][]compiled[Message]
	events                    map[string][]compiled[Event]
	requests                  map[string][]Request
	objects                   map[string][]Object
	documents                 []Document
	// telling are the Event rules whose wording is enough to know them by.
	telling []compiled[Event]
}

type compiled[R any] struct {
	rule    R
	pattern *pattern
}

// NewIndex compiles the sets. Where two rules compete, the earlier wins.
func NewIndex(sets ...Set) *Index {
	index := &Index{
		byFirstWord:  map[string][]compiled[Message]{},
		bySecondWord: map[string][]compiled[Message]{},
		events:       map[string][]compiled[Event]{},
		requests:     map[string][]Request{},
		objects:      map[string][]Object{},
	}
	for _, set := range sets {
		for _, message := range set.Messages {
			index.addMessage(message)
		}
		for _, event := range set.Events {
			index.addEvent(event)
		}
		for _, request := range set.Requests {
			index.requests[request.Resource] = append(index.requests[request.Resource], request)
		}
		for _, object := range set.Objects {
			index.objects[object.Kind] = append(index.objects[object.Kind], object)
		}
		index.documents = append(index.documents, set.Documents...)
	}
	return index
}

func (x *Index) addEvent(event Event) {
	added := compiled[Event]{event, compile(event.Pattern)}
	x.events[event.Reason] = append(x.events[event.Reason], added)
	if event.Reason != "" && strings.Count(added.pattern.prefix, " ") >= 2 {
		x.telling = append(x.telling, added)
	}
}

// EventReason gives the reason of the Event that a message is from, or "".
func (x *Index) EventReason(message string) string {
	var values [maxCaptures]string
	for _, candidate := range x.telling {
		if candidate.pattern.match(message, &values) {
			return candidate.rule.Reason
		}
	}
	return ""
}

func (x *Index) addMessage(message Message) {
	table, word := x.byFirstWord, firstWord(message.Pattern)
	if word == "" {
		table, word = x.bySecondWord, secondWord(message.Pattern)
	}
	if word == "" {
		panic(fmt.Sprintf("bug: pattern %q has no word to be found by", message.Pattern))
	}
	table[word] = append(table[word], compiled[Message]{message, compile(message.Pattern)})
}

// Message finds the rule for a log message, or returns nil. It fills match for
// the rule's Facts.
func (x *Index) Message(message string, match *Match) *Message {
	text, fields := klog.Split(message)
	match.fields = fields
	if found := firstMatch(x.byFirstWord[firstWord(text)], text, match); found != nil {
		return found
	}
	return firstMatch(x.bySecondWord[secondWord(text)], text, match)
}

func firstMatch(candidates []compiled[Message], text string, match *Match) *Message {
	for i := range candidates {
		if candidates[i].pattern.match(text, &match.values) {
			match.pattern = candidates[i].pattern
			return &candidates[i].rule
		}
	}
	return nil
}

// EventFacts applies the Event rules to an occurrence.
func (x *Index) EventFacts(occurrence Occurrence) []schema.Fact {
	var facts []schema.Fact
	for _, reason := range slices.Compact([]string{occurrence.Reason, ""}) {
		for _, candidate := range x.events[reason] {
			match := Match{pattern: candidate.pattern}
			if candidate.pattern.match(occurrence.Message, &match.values) {
				facts = append(facts, candidate.rule.Facts(occurrence, match)...)
			}
		}
	}
	for i := range facts {
		if facts[i].Time.IsZero() {
			facts[i].Time, facts[i].Slack = occurrence.Time, occurrence.Slack
		}
		facts[i].Text = cmp.Or(facts[i].Text, occurrence.Message)
	}
	return facts
}

// CallFacts applies the request rules to a call of a resource, such as "pods".
func (x *Index) CallFacts(resource string, call Call) []schema.Fact {
	rules := x.requests[resource]
	if call.Subresource != "" {
		rules = slices.Concat(x.requests[resource+"/"+call.Subresource], x.requests["*/"+call.Subresource])
	}
	var facts []schema.Fact
	for _, request := range rules {
		if slices.Contains(request.Verbs, call.Verb) {
			if found := request.Facts(call); facts == nil {
				facts = found
			} else {
				facts = append(facts, found...)
			}
		}
	}
	return facts
}

// Objects returns the rules for snapshots of a kind.
func (x *Index) Objects(kind string) []Object { return x.objects[kind] }

// Documents returns the JSON formats in the order to try them.
func (x *Index) Documents() iter.Seq[Document] { return slices.Values(x.documents) }

// firstWord returns the letters that text starts with.
func firstWord(text string) string {
	end := 0
	for end < len(text) && text[end]|0x20 >= 'a' && text[end]|0x20 <= 'z' {
		end++
	}
	return text[:end]
}

func secondWord(text string) string {
	_, rest, _ := strings.Cut(text, " ")
	return firstWord(rest)
}
