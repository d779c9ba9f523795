package kubeevent

import (
	"io"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// The tokens of a dump. Punctuation gives none.
const (
	keyToken   lexer.TokenType = iota + 1 // Kind: before a "value"
	labelToken                            // reason: before a 'value'
	valueToken                            // without its quotes
	textToken                             // all that follows the reason
)

// dumpLexer scans by hand, since regular expressions would cost several times
// as much as the rest of the parse.
type dumpLexer struct{}

func (dumpLexer) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Key": keyToken, "Label": labelToken, "Value": valueToken, "Text": textToken}
}

func (l dumpLexer) Lex(name string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return l.LexString(name, string(text))
}

func (dumpLexer) LexString(_, text string) (lexer.Lexer, error) {
	const maxTokens = 24
	found := make(tokens, 0, maxTokens)
	for len(found) < maxTokens {
		before, after, ok := strings.Cut(text, ":")
		if after = strings.TrimLeft(after, " "); !ok || after == "" {
			break
		}
		name := lexer.Token{Type: keyToken, Value: before[strings.LastIndexAny(before, " {,")+1:]}
		switch after[0] {
		case '\'':
			name.Type = labelToken
		case '"':
		default:
			text = after
			continue
		}
		value := lexer.Token{Type: valueToken}
		if value.Value, text, ok = strings.Cut(after[1:], after[:1]); !ok {
			break
		}
		if found = append(found, name, value); name.Value == "reason" {
			found = append(found, lexer.Token{Type: textToken, Value: text})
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
