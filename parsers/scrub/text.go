package scrub

import (
	"regexp"
	"strings"
	"sync"
)

// jsonMarks are found in any stretch of JSON longer than a value.
var jsonMarks = []string{`":"`, `":{`, `":[`, `","`, `"}`, `"]`, `": "`, `\":`}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(=|://[^\s/:]+:|--(?:token|password) +)("[^"]*"?|'[^']*'?|\S+)`)
})

// Output cleans a line that a program printed with no header. Such a line may be
// part of a document, whose other lines would have said whether its value is a
// secret. It fails if the line is a fragment of JSON, of which nothing is safe.
func Output(line string) (string, bool) {
	text := strings.TrimSpace(line)
	indented := !strings.HasPrefix(line, text)
	if mark, rest, _ := strings.Cut(text, "  "); rest != "" && isMargin(mark) {
		text, indented = strings.TrimSpace(rest), true
	}
	key, value, keyed := strings.Cut(text, ": ")
	keyed = keyed && !strings.ContainsAny(strings.TrimPrefix(key, "- "), " \t")
	switch {
	case keyed && strings.HasPrefix(key, `"`):
		return "", false
	case isJSONLike(text):
		open := strings.IndexAny(text, `{["`)
		return Message(text[:open]) + Withheld, !indented && text[open] != '"' && strings.Contains(text[:open], " ")
	case keyed && (indented || strings.HasSuffix(key, "value") || isOneWord(value)):
		return Message(key) + ": " + Withheld, true
	case indented && !strings.HasPrefix(text, "```") || isOpaque(strings.TrimPrefix(text, "- ")):
		return Withheld, true
	}
	return Message(text), true
}

// Prose is Output for a line that is not even known to be from a log. It also
// withholds whatever is assigned to a name, as in a command or a settings file.
func Prose(line string) (string, bool) {
	text, ok := Output(line)
	if key, _, keyed := strings.Cut(text, ": "); keyed && isOneWord(key) && !isCapitalized(key) {
		return key + ": " + Withheld, ok
	}
	return assignment().ReplaceAllString(text, "${1}"+Withheld), ok
}

// isMargin accepts what diff or grep -A puts before a line: "+" or "pod.yaml-18-".
func isMargin(mark string) bool {
	return len(mark) == 1 && strings.ContainsAny(mark, "+!<>") || isOneWord(mark) && strings.HasSuffix(mark, "-")
}

func isJSONLike(text string) bool {
	if !strings.Contains(text, `"`) {
		return false
	}
	for _, mark := range jsonMarks {
		if strings.Contains(text, mark) {
			return true
		}
	}
	return false
}

func isOneWord(text string) bool { return !strings.Contains(strings.TrimSpace(text), " ") }

func isCapitalized(word string) bool {
	return word != strings.ToLower(word) && word != strings.ToUpper(word) && word[0] < 'a'
}

// isOpaque reports whether text is a lone value, such as a line of base64.
func isOpaque(text string) bool {
	return strings.HasPrefix(text, `"`) && strings.HasSuffix(strings.TrimSuffix(text, ","), `"`) ||
		isOneWord(text) && len(text) >= 12 && !strings.HasSuffix(text, ":") && !strings.HasPrefix(text, "```")
}
