package markdown

import (
	"regexp"
	"strings"

	"backwake/internal/report/inert"
)

var (
	// active matches what would be markup in a sentence. A word that a ticket
	// system would turn into a link or a mention comes first.
	active = regexp.MustCompile("[^\\s<>|`\\\\]*(?:://|www\\.|@|#[0-9])[^\\s<>|`\\\\]*|#$|[<>&`]|[\\\\*\\[\\]|~$]|\\b_+|_+\\b")
	// blockStart matches a start of line that would open a heading, list or rule.
	blockStart = regexp.MustCompile(`^[0-9]*[#+=.)-]`)
	backticks  = regexp.MustCompile("`+")
)

var entities = map[string]string{"<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;"}

// inline makes text read as itself within a line or a table cell.
func inline(text string) string {
	return active.ReplaceAllStringFunc(strings.TrimSpace(inert.Line(text)), func(match string) string {
		switch {
		case entities[match] != "":
			return entities[match]
		case strings.ContainsAny(match, ":.@#"):
			return "`" + match + "`"
		}
		return strings.Repeat(`\`+match[:1], len(match))
	})
}

// sentence is inline for text that starts a line.
func sentence(text string) string {
	return blockStart.ReplaceAllStringFunc(inline(text), func(start string) string {
		return start[:len(start)-1] + `\` + start[len(start)-1:]
	})
}

// fenced gives a code block whose fence nothing in the text can close.
func fenced(margin, language, text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	block := fence + language + "\n" + strings.TrimRight(inert.Block(text), "\n") + "\n" + fence
	return margin + strings.ReplaceAll(block, "\n", "\n"+margin)
}
