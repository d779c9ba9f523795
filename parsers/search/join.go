package search

import (
	"regexp"
	"strings"
)

var (
	// spaced matches an argument that has a space but no syntax, apart from a
	// leading field: what is left of a phrase once a shell has taken its quotes.
	spaced     = regexp.MustCompile(`^([A-Za-z]+!?=)?([^"=]*\s[^"=]*)$`)
	lineBreaks = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")
)

// Join makes one line of a command's arguments. A single argument is the whole
// expression; among several, one that has a space is a phrase.
func Join(args []string) string {
	terms := make([]string, len(args))
	for i, arg := range args {
		terms[i] = lineBreaks.Replace(arg)
		if match := spaced.FindStringSubmatch(terms[i]); match != nil && len(args) > 1 {
			terms[i] = match[1] + `"` + strings.ReplaceAll(match[2], `\`, `\\`) + `"`
		}
	}
	return strings.Join(terms, " ")
}
