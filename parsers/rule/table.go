package rule

import "backwake/schema"

// WrittenBy sets the source of a table's rows.
func WrittenBy(source schema.Source, messages []Message) []Message {
	for i := range messages {
		messages[i].Source = source
	}
	return messages
}

// ByMessage makes an Event rule's Facts from a function that needs only the message.
func ByMessage(facts func(Match) []schema.Fact) func(Occurrence, Match) []schema.Fact {
	return func(_ Occurrence, m Match) []schema.Fact { return facts(m) }
}
