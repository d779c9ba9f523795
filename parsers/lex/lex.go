// Package lex lets a grammar scan its tokens by hand, since a lexer of regular
// expressions costs several times as much as the rest of a parse.
package lex

import (
	"io"

	"github.com/alecthomas/participle/v2/lexer"
)

// Definition is a participle lexer that finds all of a text's tokens at once.
type Definition struct {
	Types map[string]lexer.TokenType
	Scan  func(text string) []lexer.Token
}

// Symbols names the types of token.
func (d Definition) Symbols() map[string]lexer.TokenType { return d.Types }

// Lex scans what a reader holds.
func (d Definition) Lex(name string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return d.LexString(name, string(text))
}

// LexString scans a text.
func (d Definition) LexString(_, text string) (lexer.Lexer, error) {
	return new(tokens(d.Scan(text))), nil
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
