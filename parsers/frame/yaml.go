package frame

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// documentKeys are the top-level keys that tell a YAML document from prose
// with colons in it.
var documentKeys = []string{
	"apiVersion", "kind", "metadata", "items", "spec", "data", "stringData", "involvedObject", "regarding",
	"auditID", "insertId", "logName", "protoPayload", "jsonPayload", "textPayload", "resourceLogs",
	"autoscalerStatus", "eventSource", "operationName", "behavior", "maxReplicas",
}

// anchorAndAlias tells YAML's "&a … *a" from the same signs in Go's dumps.
var anchorAndAlias = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)[:-] &[\w-]+\s.*(?:[:-] |[\[,]\s*)\*[\w-]+(?:[,\]}\r\n]|$)`)
})

// yamlKey returns the key that text starts with, or "".
func yamlKey(text string) string {
	for i := range len(text) {
		switch c := text[i]; {
		case c == ':' && (i+1 == len(text) || text[i+1] == ' '):
			return strings.Trim(text[:i], `'"`)
		case !inWord(c) && !strings.ContainsRune(`_/@'"<`, rune(c)):
			return ""
		}
	}
	return ""
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }

// isYAMLFiller reports whether a line without its indent is blank, a comment or an elision.
func isYAMLFiller(text string) bool { return text == "" || text[0] == '#' || isElision(text) }

// isElision reports whether a line stands for others that a paste leaves out.
func isElision(text string) bool {
	switch strings.Trim(text, " \t\r\n[]()<>") {
	case "...", "....", "…", "snip":
		return true
	}
	return false
}

// yamlPreamble skips the comments before a document, such as Helm's "# Source:".
func (f *Framer) yamlPreamble() bool {
	for at, lines := 0, uint64(0); f.line >= f.proseUntil; lines++ {
		next, ok := f.lineAt(at, lookaheadBytes)
		text := strings.TrimSpace(next.text)
		switch {
		case ok && (isYAMLFiller(text) || text == "---"):
			at = next.next
		case ok && slices.Contains(documentKeys, yamlKey(text)):
			f.advance(at)
			return at > 0
		default:
			f.proseUntil = f.line + max(lines, 1)
		}
	}
	return false
}

func isYAMLItem(text string) bool { return text == "-" || strings.HasPrefix(text, "- ") }

// block is a run of lines that belong to one YAML mapping or sequence item.
type block struct {
	end int
	// known is set if it has one of the documentKeys.
	known bool
	// items is the offset of the line after "items:", or 0.
	items int
	// cut is set if the block goes on past the limit of the scan.
	cut bool
}

// openScalar follows a value that may go on over the lines below its key. Only
// there is a log line part of a document.
type openScalar struct {
	open  bool
	depth int
}

// holds reports whether a line continues the value, and else notes its own.
func (s *openScalar) holds(text string, depth int) bool {
	if s.open && depth > s.depth {
		return true
	}
	key, value, _ := strings.Cut(text, ": ")
	s.depth, s.open = depth, value != "" && (strings.IndexByte(`|>'"`, value[0]) >= 0 || key == "message" || key == "textPayload")
	return false
}

// scanBlock measures the mapping, or with item set the sequence item, whose
// first line is at an offset.
func (f *Framer) scanBlock(offset, indent int, item bool, limit int) block {
	found := block{end: offset}
	inItem, mayList := false, false
	var scalar openScalar
	var stated []string
	for at := offset; ; {
		next, ok := f.lineAt(at, limit)
		if !ok {
			found.cut = len(f.text()) > limit
			return found
		}
		depth := indentOf(next.text)
		text := next.text[depth:]
		switch key := yamlKey(text); {
		case isYAMLFiller(text):
			at = next.next
			continue
		case depth < indent || depth == indent && item && inItem, !scalar.holds(text, depth) && startsRecord(text):
			return found
		case item:
			inItem = true
			key = yamlKey(strings.TrimPrefix(text, "- "))
			found.known = found.known || depth <= indent+2 && slices.Contains(documentKeys, key)
		case depth > indent || mayList && isYAMLItem(text):
		case key == "" || key[0] >= 'A' && key[0] <= 'Z' && found.known, slices.Contains(stated, key):
			return found
		default:
			// Manifests that are pasted one below the other have no "---" between them.
			if key == "apiVersion" || key == "kind" {
				stated = append(stated, key)
			}
			found.known = found.known || slices.Contains(documentKeys, key)
			mayList = !strings.Contains(strings.TrimRight(text, " "), ": ") || strings.Contains(text, ": &") || strings.Contains(text, " #")
			if key == "items" && found.items == 0 && mayList {
				found.items = next.next
			}
		}
		at, found.end = next.next, next.next
	}
}

// yaml frames the YAML document that starts at the first line, if one does.
func (f *Framer) yaml(first line) bool {
	indent := indentOf(first.text)
	if strings.HasPrefix(first.text[indent:], "#") {
		return f.yamlPreamble()
	}
	text, item := strings.CutPrefix(first.text[indent:], "- ")
	key := yamlKey(text)
	if key == "" || f.line < f.proseUntil && !slices.Contains(documentKeys, key) {
		return false
	}
	found := f.scanBlock(0, indent, item, lookaheadBytes)
	// An alias may refer to an anchor in another item.
	if found.items > 0 && (found.cut || !f.hasAnchor(found.end)) {
		f.yamlList(found, indent)
		return true
	}
	if !found.known && !f.hasAnchor(found.end) {
		f.proseUntil = f.line + uint64(strings.Count(f.text()[:found.end], "\n"))
		return false
	}
	f.yamlBlock("", indent, item)
	return true
}

func (f *Framer) hasAnchor(end int) bool {
	text := f.text()[:end]
	return strings.Contains(text, " &") && anchorAndAlias().MatchString(text)
}

// yamlBlock frames the block that the window starts with, after a header.
func (f *Framer) yamlBlock(header string, indent int, item bool) {
	found := f.scanBlock(0, indent, item, MaxRecordBytes)
	if !found.cut {
		f.emitJoined(YAML, header, f.text()[:found.end])
		f.advance(found.end)
		return
	}
	f.emit(Reject, TooLong)
	f.advance(found.end)
	for f.skipLine(); ; f.skipLine() {
		f.settle()
		next, ok := f.lineAt(0, MaxRecordBytes)
		if !ok || next.text != "" && indentOf(next.text) <= indent {
			return
		}
	}
}

// yamlList frames each item as a list of one, under the list's kind and version.
func (f *Framer) yamlList(list block, indent int) {
	var header strings.Builder
	margin := f.text()[:indent]
	for text := range strings.Lines(f.text()[:list.end]) {
		if own, ok := strings.CutPrefix(text, margin); ok && (strings.HasPrefix(own, "kind: ") || strings.HasPrefix(own, "apiVersion: ")) {
			header.WriteString(strings.TrimRight(text, "\r\n") + "\n")
		}
	}
	header.WriteString(margin + "items:\n")
	f.advance(list.items)
	for f.failure == nil {
		f.settle()
		next, ok := f.lineAt(0, MaxRecordBytes)
		depth := indentOf(next.text)
		switch text := next.text[depth:]; {
		case !ok:
			return
		case isYAMLFiller(text):
			f.advanceLine(next)
		case depth >= indent && isYAMLItem(text):
			f.yamlBlock(header.String(), depth, true)
		default:
			f.skipListTrailer(indent)
			return
		}
	}
}

// skipListTrailer drops the kind and the metadata that follow a list's items.
func (f *Framer) skipListTrailer(indent int) {
	for {
		next, ok := f.lineAt(0, MaxRecordBytes)
		depth := indentOf(next.text)
		key := yamlKey(next.text[depth:])
		own := depth == indent && (key == "kind" || key == "metadata")
		nested := depth > indent && slices.Contains([]string{"resourceVersion", "selfLink", "continue", "remainingItemCount"}, key)
		if !ok || !own && !nested {
			return
		}
		f.advanceLine(next)
	}
}
