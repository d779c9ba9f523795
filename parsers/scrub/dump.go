package scrub

import "strings"

// collection returns the extent of the list or map under the key text[at:end],
// in JSON, YAML or one of Go's forms.
func collection(text string, at, end int) (start, stop int) {
	start, ok := valueAfter(text, end)
	rest := text[start:]
	switch {
	case !ok || strings.HasPrefix(rest, Withheld):
		return 0, 0
	case strings.HasPrefix(rest, "\n"):
		return start, indentedEnd(text, at, start)
	case strings.HasPrefix(rest, `\n`):
		// YAML inside a quoted string.
		return start, min(len(text), closingQuote(text, start, 0))
	}
	open := start + typeLength(rest)
	if open == len(text) || text[open] != '{' && text[open] != '[' {
		return 0, 0
	}
	stop = bracketEnd(text, open)
	// Go does not quote the values, so a bracket in one may seem to end the list.
	for !endsValue(text[stop:]) || strings.HasPrefix(nextField(text[stop:]), "ValueFrom:") {
		stop = bracketEnd(text, stop)
	}
	return start, stop
}

func endsValue(rest string) bool { return rest == "" || strings.IndexByte(",}] \n\"\\)", rest[0]) >= 0 }

// nextField returns text from the name of the next field in a Go dump.
func nextField(text string) string {
	colon := max(0, strings.IndexByte(text[:min(len(text), 256)], ':'))
	return text[strings.LastIndexAny(text[:colon], ", ")+1:]
}

// typeLength measures the Go type before a bracket: "[]v1.EnvVar" or
// "map[string][]byte" before a brace, or "map".
func typeLength(text string) int {
	if !strings.HasPrefix(text, "[]") && !strings.HasPrefix(text, "map[") {
		return 0
	}
	head := strings.Replace(text[:min(len(text), 64)], "interface {}", "interface___", 1)
	if brace := strings.IndexByte(head, '{'); brace > 0 && !strings.ContainsAny(head[:brace], ` ,:"`) {
		return brace
	}
	return strings.IndexByte(text, '[')
}

// bracketEnd returns the offset after the bracket that closes those opened from
// an offset on, or the end of the text.
func bracketEnd(text string, at int) int {
	for depth, escapes := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			escapes++
			continue
		case '"':
			at = closingQuote(text, at+1, escapes)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth <= 0 {
				return at + 1
			}
		}
		escapes = 0
	}
	return len(text)
}

// indentedEnd returns the end of the YAML lines under the key at an offset.
func indentedEnd(text string, key, stop int) int {
	margin := text[strings.LastIndexByte(text[:key], '\n')+1 : key]
	if strings.Trim(margin, " \t-") != "" {
		margin = ""
	}
	for stop < len(text) {
		line, _, _ := strings.Cut(text[stop+1:], "\n")
		own := strings.TrimLeft(line, " \t")
		indent := len(line) - len(own)
		if own != "" && (indent < len(margin) || indent == len(margin) && own[0] != '-') || strings.HasPrefix(line, " >") {
			break
		}
		stop += 1 + len(line)
	}
	return stop
}

// lastApplied returns the extent of the JSON after the annotation's name.
func lastApplied(text string, end int) (start, stop int) {
	start, ok := valueAfter(text, end)
	if !ok {
		return 0, 0
	}
	if strings.HasPrefix(strings.TrimLeft(text[start:], `\`), `"`) {
		return scalar(text, start)
	}
	return start, bracketEnd(text, start)
}
