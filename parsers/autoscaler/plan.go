package autoscaler

import (
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"backwake/parsers/lex"
)

// step is one item of a plan such as
//
//	[{workers-a 1->2 (max: 5)} {workers-b 0->1 (max: 5)}]
//
// A group's name may hold anything but a space.
type step struct {
	Group string `parser:"@Name"`
	From  *int32 `parser:"@Size"`
	To    *int32 `parser:"'->' @Size"`
	Max   *int32 `parser:"'(max:' @Size ')}'"`
}

const (
	nameToken lexer.TokenType = iota + 1
	sizeToken
	markToken
)

var stepParser = sync.OnceValue(func() *participle.Parser[step] {
	types := map[string]lexer.TokenType{"EOF": lexer.EOF, "Name": nameToken, "Size": sizeToken, "Mark": markToken}
	return participle.MustBuild[step](participle.Lexer(lex.Definition{Types: types, Scan: scanStep}))
})

// scanStep gives the name after the brace, and then each run of digits or of other signs.
func scanStep(text string) []lexer.Token {
	const digits = "0123456789"
	words := strings.Fields(text)
	if len(words) == 0 || len(words[0]) < 2 || words[0][0] != '{' {
		return nil
	}
	tokens := append(make([]lexer.Token, 0, 8), lexer.Token{Type: nameToken, Value: words[0][1:]})
	for _, word := range words[1:] {
		for word != "" {
			token := lexer.Token{Type: markToken, Value: word}
			if start := strings.IndexAny(word, digits); start > 0 {
				token.Value = word[:start]
			} else if start == 0 {
				token.Value = word[:len(word)-len(strings.TrimLeft(word, digits))]
				// A leading zero would be read as octal.
				if token.Value == "0" || word[0] != '0' {
					token.Type = sizeToken
				}
			}
			tokens, word = append(tokens, token), word[len(token.Value):]
		}
	}
	return tokens
}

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
