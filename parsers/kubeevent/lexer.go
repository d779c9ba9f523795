package kubeevent

import (
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// symbols are the tokens of a dump. Each but Text is the value after its key,
// without quotes; the other keys and the punctuation give none.
var symbols = map[string]lexer.TokenType{
	"EOF": lexer.EOF, "Kind": 1, "Namespace": 2, "Name": 3, "UID": 4, "type": 5, "reason": 6, "Text": 7,
}

func scanDump(text string) []lexer.Token {
	found := make([]lexer.Token, 0, len(symbols))
	for len(found) < len(symbols) {
		before, after, _ := strings.Cut(text, ":")
		if text = strings.TrimLeft(after, " "); text == "" {
			break
		}
		if text[0] != '"' && text[0] != '\'' {
			continue
		}
		value, rest, closed := strings.Cut(text[1:], text[:1])
		key := before[strings.LastIndexAny(before, " {,")+1:]
		if text = rest; closed && symbols[key] > 0 {
			found = append(found, lexer.Token{Type: symbols[key], Value: value})
		}
		if key == "reason" {
			found = append(found, lexer.Token{Type: symbols["Text"], Value: text})
			break
		}
	}
	return found
}
