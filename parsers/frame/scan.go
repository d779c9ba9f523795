package frame

import (
	"strings"

	"backwake/parsers/jsonval"
)

// verdict is how far a scan of JSON got.
type verdict int

const (
	unfinished verdict = iota
	whole
	broken
	tooDeep
	tooLong
)

// scanner finds the end of one JSON value, given in as many parts as it takes.
// It checks just enough grammar to notice where a value was cut off.
type scanner struct {
	inObject [MaxDepth + 1]bool
	depth    int
	values   int
	// afterValue is set when only punctuation may follow, and wantKey when only
	// a string may.
	afterValue, wantKey       bool
	inString, inWord, escaped bool
}

// scan continues with text, and returns how much of it belongs to the value.
func (s *scanner) scan(text string) (int, verdict) {
	for i := 0; i < len(text); i++ {
		if s.inString {
			if i += s.stringLength(text[i:]); i == len(text) {
				break
			}
			if text[i] == '\n' {
				return i, broken
			}
			if s.inString = false; s.depth == 0 {
				return i + 1, whole
			}
			continue
		}
		c := text[i]
		if s.inWord {
			if s.inWord = inWord(c); s.inWord {
				continue
			}
			if s.depth == 0 {
				return i, whole
			}
		}
		if isSpace(c) {
			for strings.HasPrefix(text[i+1:], "    ") {
				i += 4
			}
			continue
		}
		switch result := s.token(c); result {
		case unfinished:
		case whole:
			return i + 1, whole
		default:
			return i, result
		}
	}
	return len(text), unfinished
}

// stringLength finds the quote or the line break that ends a string.
func (s *scanner) stringLength(text string) int {
	escaped := s.escaped
	s.escaped = false
	for i := 0; i < len(text); i++ {
		if !escaped {
			if i += jsonval.PlainLength(text[i:]); i == len(text) {
				break
			}
		}
		c := text[i]
		if c == '\n' || c == '"' && !escaped {
			return i
		}
		escaped = c == '\\' && !escaped
	}
	s.escaped = escaped
	return len(text)
}

func (s *scanner) token(c byte) verdict {
	switch c {
	case ',', ':':
		if !s.afterValue {
			return broken
		}
		s.afterValue, s.wantKey = false, c == ',' && s.inObject[s.depth]
		return unfinished
	case '}', ']':
		if s.depth == 0 || s.inObject[s.depth] != (c == '}') {
			return broken
		}
		s.afterValue, s.wantKey = true, false
		if s.depth--; s.depth == 0 {
			return whole
		}
		return unfinished
	}
	return s.value(c)
}

// value takes the first byte of a value or a key.
func (s *scanner) value(c byte) verdict {
	if s.afterValue || s.wantKey && c != '"' {
		return broken
	}
	if !s.wantKey {
		s.values++
	}
	s.afterValue, s.wantKey = true, false
	switch {
	case c == '"':
		s.inString = true
	case inWord(c):
		s.inWord = true
	case c != '{' && c != '[':
		return broken
	case s.depth == MaxDepth:
		return tooDeep
	default:
		s.depth++
		s.inObject[s.depth], s.wantKey, s.afterValue = c == '{', c == '{', false
	}
	return unfinished
}

func inWord(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '+' || c == '.'
}

// Excess returns the limit that one of the JSON values in text is past, or "".
func Excess(text string) string {
	for {
		var s scanner
		n, result := s.scan(text)
		switch {
		case result == tooDeep:
			return TooDeep
		case s.values > MaxValues:
			return TooMany
		case result != whole:
			return ""
		}
		text = text[n:]
	}
}

// scanValue scans from an offset in the window until at most limit.
func (w *window) scanValue(s *scanner, offset, limit int) (end int, result verdict) {
	for end = offset; ; {
		text := w.text()
		n, result := s.scan(text[end:max(end, min(len(text), limit))])
		switch end += n; {
		case result != unfinished:
			return end, result
		case end >= limit:
			return end, tooLong
		case !w.more():
			return end, broken
		}
	}
}
