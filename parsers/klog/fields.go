// Package klog reads the lines that Kubernetes components log.
package klog

import (
	"iter"
	"strconv"
	"strings"
)

// Fields is the key=value pairs of a structured line, still unparsed.
type Fields string

// Split separates a structured line into its message and fields:
//
//	"Evicted pod" pod="shop/web-1" strategy="RemoveDuplicates"
//
// Any other line is all message.
func Split(line string) (string, Fields) {
	message, rest, ok := cutQuoted(line)
	if !ok || rest != "" && (rest[0] != ' ' || !strings.Contains(rest, "=")) {
		return line, ""
	}
	return message, Fields(rest)
}

// Get returns a key's value, or "" if there is none.
func (f Fields) Get(key string) string {
	for name, value := range f.All() {
		if name == key {
			return value
		}
	}
	return ""
}

// All yields each key and its value: a string without its quotes, anything else
// as written. It stops at a value that was cut off.
func (f Fields) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := string(f); ; {
			key, after, ok := strings.Cut(rest, "=")
			if !ok {
				return
			}
			var value string
			if value, rest, ok = cutValue(after); !ok || !yield(strings.TrimSpace(key), value) {
				return
			}
		}
	}
}

func cutValue(text string) (value, rest string, ok bool) {
	switch {
	case strings.HasPrefix(text, `"`):
		return cutQuoted(text)
	case strings.HasPrefix(text, "<\n"):
		value, rest, ok = strings.Cut(text[1:], "\n >")
		return strings.TrimPrefix(strings.ReplaceAll(value, "\n\t", "\n"), "\n"), rest, ok
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			length := quotedLength(text[i:])
			if length < 0 {
				return "", "", false
			}
			i += length - 1
		case ' ':
			if depth <= 0 {
				return text[:i], text[i:], true
			}
		}
	}
	return text, "", depth <= 0
}

// cutQuoted removes the Go string that text starts with.
func cutQuoted(text string) (value, rest string, ok bool) {
	length := quotedLength(text)
	if length < 0 {
		return "", "", false
	}
	value = text[1 : length-1]
	if strings.Contains(value, `\`) {
		if unquoted, err := strconv.Unquote(text[:length]); err == nil {
			value = unquoted
		}
	}
	return value, text[length:], true
}

// quotedLength measures the quoted string that text starts with, or gives -1.
func quotedLength(text string) int {
	if !strings.HasPrefix(text, `"`) {
		return -1
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}
