// Package kubectl reads the text that kubectl prints for people, and turns it
// into the JSON of Events and objects. Rows are read by their words, not their
// alignment, which a watch or a paste loses.
package kubectl

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Document is an Event or an object, and the line that it started on.
type Document struct {
	Line uint64
	JSON string
}

// Reader follows the tables and descriptions of one input.
type Reader struct {
	// CapturedAt is the time that ages count back from.
	CapturedAt time.Time
	// Guessed says that CapturedAt is only the file's time.
	Guessed bool
	// UsedCaptureTime is set once an age has been resolved against CapturedAt.
	UsedCaptureTime bool

	// header is that of the open table of Events, and described the open description.
	header    *layout
	described *description
	// listing is the open table of objects.
	listing *listing
	// listed counts the rows of the open listing by what they say.
	listed map[uint64]int
	// namespace is the one that the last pasted command asked for.
	namespace string
	// inStatus is set within the autoscaler's status, whose groups also start with "Name:".
	inStatus bool
}

// Line offers the next line, with its indentation, and reports whether it was
// kubectl's. Nothing else of such a line may be kept: it can hold an env value.
func (r *Reader) Line(number uint64, line string, yield func(Document)) bool {
	line = strings.TrimRight(line, " \t\r\n")
	if r.Describing() {
		if r.described.take(line, yield) {
			return true
		}
		r.Flush(yield)
	}
	text := skipBlanks(line)
	switch {
	case text == "", strings.HasPrefix(text, "```"):
		r.endTable()
		return false
	case isCommand(text):
		r.endTable()
		r.inStatus, r.namespace = false, namespaceFlag(text)
		return false
	case text == "NodeGroups:":
		r.inStatus = true
		return false
	case !r.inStatus && startsDescription(text):
		r.endTable()
		r.described = newDescription(number, line)
		return true
	case text == "Events:":
		r.endTable()
		return true
	}
	if strings.HasPrefix(text, "NAME") {
		if r.listing = parseObjectHeader(text); r.listing != nil {
			r.endEvents()
			return true
		}
	}
	if r.eventLine(number, line, yield) {
		return true
	}
	object, ok := r.objectRow(text)
	if ok {
		yield(Document{Line: number, JSON: object})
	}
	// Any other line may continue a message, but prose could pass for a row that has no type.
	if ok || r.header != nil && !slices.Contains(r.header.columns, colType) {
		r.endEvents()
	}
	return ok
}

// Describing reports whether a description is open, and has not reached its
// Events. Its lines may look like anything, JSON included.
func (r *Reader) Describing() bool { return r.described != nil && !r.described.inEvents }

// Flush ends the table or description that is open.
func (r *Reader) Flush(yield func(Document)) {
	if r.Describing() {
		r.described.finish(yield)
	}
	r.endTable()
}

func (r *Reader) endTable() {
	r.endEvents()
	r.listing = nil
}

func (r *Reader) endEvents() { r.header, r.listed, r.described = nil, nil, nil }

// Row reads a lone row of a watch, given the time at which it was printed.
func Row(text string, printed time.Time) (document string, ok bool) {
	r := Reader{CapturedAt: printed}
	if r.eventRow(0, text, func(row Document) { document = row.JSON }) {
		return document, true
	}
	return r.objectRow(text)
}

// isCommand reports whether text is a pasted kubectl command, after any prompt.
func isCommand(text string) bool {
	const longestPrompt = 120
	for _, program := range []string{"kubectl ", "oc ", "k "} {
		prompt, _, found := strings.Cut(text[:min(len(text), longestPrompt)], program)
		if !found {
			continue
		}
		mark, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(prompt, " "))
		if prompt == "" || strings.ContainsRune("$#%>~:❯", mark) {
			return true
		}
	}
	return false
}

// namespaceFlag returns the value of a command's -n or --namespace.
func namespaceFlag(command string) string {
	command, _, _ = strings.Cut(command, "|")
	words := strings.Fields(strings.ReplaceAll(command, "=", " "))
	for i := 1; i < len(words); i++ {
		if joined, ok := strings.CutPrefix(words[i], "-n"); ok && isName(joined) {
			return strings.Clone(joined)
		}
		if (words[i-1] == "-n" || words[i-1] == "--namespace") && isName(words[i]) {
			return strings.Clone(words[i])
		}
	}
	return ""
}

// skipBlanks is several times faster than strings.TrimLeft, and a table is mostly blanks.
func skipBlanks(text string) string {
	for strings.HasPrefix(text, "    ") {
		text = text[4:]
	}
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

// cutWord returns the first word of text, and what follows the blanks after it.
func cutWord(text string) (word, rest string) {
	for i := range len(text) {
		if text[i] == ' ' || text[i] == '\t' {
			return text[:i], skipBlanks(text[i:])
		}
	}
	return text, ""
}

// cutLastWord returns the last word of text, and what precedes the blanks before it.
func cutLastWord(text string) (word, rest string) {
	start := strings.LastIndexAny(text, " \t") + 1
	return text[start:], strings.TrimRight(text[:start], " \t")
}

// isName reports whether a word can be the name of an object or a namespace.
func isName(word string) bool {
	return word != "" && word[0] != '-' && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func isCapitalised(word string) bool { return word != "" && word[0] >= 'A' && word[0] <= 'Z' }

func isLetters(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
}

// isBlank reports whether a cell is one of kubectl's words for nothing.
func isBlank(cell string) bool {
	return cell == "<none>" || cell == "<unknown>" || cell == "<invalid>" || cell == "<nil>" || cell == "<unset>"
}
