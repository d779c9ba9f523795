package kubeevent

import (
	"backwake/parsers/emit"
	"backwake/parsers/rule"
)

// Echo reads a log line that repeats an Event.
func Echo(_ *rule.Index, _ string, _ *emit.Output) bool { return false }
