package frame

import (
	"strings"

	"backwake/parsers/emit"
	"backwake/parsers/envelope"
	"backwake/parsers/jsonval"
)

// opensValue reports whether a klog line goes on with a multi-line value: lines
// that start with a tab, then one that starts with " >".
func opensValue(text string) bool { return strings.HasSuffix(text, "=<") }

// opensDump reports whether a line promises indented lines after it.
func opensDump(text string) bool { return strings.IndexByte("{[(:", text[len(text)-1]) >= 0 }

// captured returns the text inside a line's prefixes.
func captured(text string) string {
	var context emit.Context
	for !startsRecord(text) {
		inner, ok := envelope.Text(text, &context)
		if !ok || len(inner) >= len(text) {
			break
		}
		text = inner
	}
	return text
}

// continued frames the first line together with the lines that continue it, if
// it is a klog line that any do.
func (f *Framer) continued(first line) bool {
	margin := first.text[:indentOf(first.text)]
	own := first.text[len(margin):]
	inner := captured(own)
	if !startsRecord(inner) {
		return false
	}
	f.joined = append(f.joined[:0], own...)
	end, inValue := first.next, opensValue(own)
	for open := true; open; {
		next, ok := f.lineAt(end, MaxRecordBytes)
		text := strings.TrimPrefix(next.text, margin)
		if len(inner) < len(own) {
			text = captured(text)
		}
		if !ok || text == "" || startsRecord(strings.TrimLeft(text, " \t")) {
			break
		}
		if text, open, ok = continuation(text, inValue); !ok {
			break
		}
		f.joined, end = append(append(f.joined, '\n'), text...), next.next
	}
	f.emit(Text, jsonval.Alias(f.joined))
	f.advance(end)
	return true
}

// continuation returns a line as klog wrote it, whatever a paste made of its
// tab, and whether more may follow. It fails if the line continues nothing.
func continuation(text string, inValue bool) (restored string, open, ok bool) {
	indent := indentOf(text)
	switch {
	case !inValue:
		return text, indent > 0, indent > 0 || strings.IndexByte("}])", text[0]) >= 0
	case text[0] == '\t':
		return text, true, true
	case indent <= 1 && strings.HasPrefix(text[indent:], ">"):
		return " " + text[indent:], opensValue(text), true
	}
	return "\t" + text[indent:], true, indent > 0
}

// folded frames a sentence that was cut out of YAML together with the indented
// lines that it was folded onto, if it breaks off inside a list.
func (f *Framer) folded(first line) bool {
	const fewestWords = 5
	open := strings.LastIndexByte(first.text, '[')
	if open <= strings.LastIndexByte(first.text, ']') || strings.Count(strings.TrimSpace(first.text[:open]), " ") < fewestWords {
		return false
	}
	f.joined = append(f.joined[:0], first.text...)
	end := first.next
	for {
		next, ok := f.lineAt(end, MaxRecordBytes)
		if !ok || indentOf(next.text) <= indentOf(first.text) || hasCaller(next.text) {
			break
		}
		f.joined, end = append(append(f.joined, ' '), strings.TrimSpace(next.text)...), next.next
	}
	f.emit(Text, jsonval.Alias(f.joined))
	f.advance(end)
	return true
}

// mayOpenValue is a quick test of a line of JSON for opensValue.
func mayOpenValue(text string) bool {
	return strings.Contains(text, "=<") || strings.Contains(text, `=\u003c`)
}

// unescapeBrackets undoes the escapes that Go's encoder adds to klog's markers.
func unescapeBrackets(text string) string {
	text = strings.TrimSuffix(text, `\n`)
	if rest, ok := strings.CutPrefix(text, ` \u003e`); ok {
		text = " >" + rest
	}
	if rest, ok := strings.CutSuffix(text, `=\u003c`); ok {
		text = rest + "=<"
	}
	return text
}

// continuedJSON is continued for lines that are each wrapped in JSON.
func (f *Framer) continuedJSON(first line) bool {
	head, ok := jsonPiece(first.text)
	text := unescapeBrackets(head.text)
	if !ok || !opensValue(text) {
		return false
	}
	f.joined = append(append(f.joined[:0], head.before...), text...)
	end := first.next
	for open := true; open; {
		next, ok := f.lineAt(end, MaxRecordBytes)
		more, _ := jsonPiece(next.text)
		text = unescapeBrackets(more.text)
		inValue := strings.HasPrefix(text, `\t`) || strings.HasPrefix(text, `\u0009`)
		if !ok || more.stream != head.stream || !inValue && !strings.HasPrefix(text, " >") {
			break
		}
		f.joined, end = append(append(f.joined, `\n`...), text...), next.next
		open = inValue || opensValue(text)
	}
	f.joined = append(f.joined, head.after...)
	f.emit(JSON, jsonval.Alias(f.joined))
	f.advance(end)
	return true
}
