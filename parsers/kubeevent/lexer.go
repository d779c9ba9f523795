package kubeevent

import (
	"io"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// symbols are the tokens of a dump. Each but Text is the value after its key,
// without quotes; the other keys and the punctuation give none.
var symbols = map[string]lexer.TokenType{
	"EOF": lexer.EOF, "Kind": 1, "Namespace": 2, "Name": 3, "UID": 4, "type": 5, "reason": 6, "Text": 7,
}

// dumpLexer scans by hand, since regular expressions would cost several times
// as much as the rest of the parse.
type dumpLexer struct{}

func (dumpLexer) Symbols() map[string]lexer.TokenType { return symbols }

func (l dumpLexer) Lex(name string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return l.LexString(name, string(text))
}

func (dumpLexer) LexString(_, text string) (lexer.Lexer, error) {
	found := make(tokens, 0, len(symbols))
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
	return &found, nil
}

type tokens []lexer.Token

func (t *tokens) Next() (lexer.Token, error) {
	if len(*t) == 0 {
		return lexer.Token{Type: lexer.EOF}, nil
	}
	next := (*t)[0]
	*t = (*t)[1:]
	return next, nil
}
