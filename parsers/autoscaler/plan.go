package autoscaler

import (
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// step is one item of a plan such as
//
//	[{workers-a 1->2 (max: 5)} {workers-b 0->1 (max: 5)}]
//
// A group's name may hold anything but a space.
type step struct {
	Group string `parser:"'{' @Name"`
	From  *int32 `parser:"Space @Size"`
	To    *int32 `parser:"'->' @Size"`
	Max   *int32 `parser:"Space '(max:' Space @Size ')' '}'"`
}

var stepParser = sync.OnceValue(func() *participle.Parser[step] {
	return participle.MustBuild[step](participle.Lexer(lexer.MustStateful(lexer.Rules{
		"Root":  {{Name: "Open", Pattern: `\{`, Action: lexer.Push("Group")}},
		"Group": {{Name: "Name", Pattern: `\S+`, Action: lexer.Push("Sizes")}},
		"Sizes": {
			{Name: "Size", Pattern: `0|[1-9]\d{0,8}`},
			{Name: "Space", Pattern: `\s+`},
			{Name: "Mark", Pattern: `->|\(max:|[)}]`},
		},
	})))
})

// parsePlan reads each whole item of a plan, so a line that was cut off still
// gives those before the cut.
func parsePlan(text string) []step {
	var steps []step
	for item := range strings.SplitAfterSeq(text, ")}") {
		if !strings.HasSuffix(item, ")}") {
			break
		}
		if parsed, err := stepParser().ParseString("", strings.TrimLeft(item, `[ ",`)); err == nil {
			steps = append(steps, *parsed)
		}
	}
	return steps
}
