package search

import (
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// alternatives is the whole grammar. OR binds more loosely than the AND that
// a space implies.
type alternatives struct {
	Any []conjunction `parser:"@@ ('OR':Word @@)*"`
}

type conjunction struct {
	All []term `parser:"@@ ('AND':Word? @@)*"`
}

type term struct {
	Pos     lexer.Position
	Negated bool          `parser:"@'NOT':Word?"`
	Group   *alternatives `parser:"( '(':Bracket @@ ')':Bracket"`
	Field   string        `parser:"| @Field?"`
	Value   *value        `parser:"  @@ )"`
}

type value struct {
	Pos    lexer.Position
	Quoted string `parser:"  @Quoted"`
	Word   string `parser:"| (?! 'OR':Word | 'AND':Word | 'NOT':Word) @Word"`
}

var grammar = sync.OnceValue(func() *participle.Parser[alternatives] {
	return participle.MustBuild[alternatives](participle.UseLookahead(0), participle.Lexer(lexer.MustSimple([]lexer.SimpleRule{
		{Name: "space", Pattern: `\s+`},
		{Name: "Bracket", Pattern: `[()]`},
		{Name: "Quoted", Pattern: `"(?:[^"\\]|\\.)*"|'[^']*'`},
		{Name: "Field", Pattern: `[A-Za-z]+!?=`},
		{Name: "Word", Pattern: `[^\s()"'][^\s()"]*`},
	})))
})
