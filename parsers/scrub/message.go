// Package scrub removes secrets from text that no allow-list has been over: log
// messages that dump objects, and lines in no known format.
package scrub

import "strings"

// Withheld stands in for what was removed.
const Withheld = "[withheld]"

// Message removes from a log message the environment, data, arguments and last
// applied configuration of any object that it dumps, and any credentials.
func Message(text string) string {
	if !suspicious(text) {
		return text
	}
	var kept strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		if strings.HasPrefix(text[at:], `\n`) || strings.HasPrefix(text[at:], `\t`) {
			at += len(`\n`)
			continue
		}
		end := at + wordLength(text[at:])
		if start, stop := secretAfter(text, at, end); stop > start && start >= copied {
			kept.WriteString(text[copied:start])
			kept.WriteString(Withheld)
			copied, end = stop, stop
		}
		at = max(end, at+1)
	}
	if copied > 0 {
		text = kept.String() + text[copied:]
	}
	return cutEnvironment(text)
}

func wordLength(text string) int {
	n := 0
	for n < len(text) && (text[n]|0x20 >= 'a' && text[n]|0x20 <= 'z' || text[n]-'0' <= 9) {
		n++
	}
	return n
}

// secretAfter returns the secret that the word text[at:end] introduces, if any.
func secretAfter(text string, at, end int) (start, stop int) {
	if end-at < len("env") {
		return 0, 0
	}
	word, rest := strings.ToLower(text[at:end]), text[end:]
	switch word {
	case "env", "data", "stringdata", "binarydata", "args":
		return collection(text, at, end)
	case "command":
		if strings.HasPrefix(rest, "=") && at > 0 && text[at-1] != ' ' {
			return scalar(text, end+1)
		}
		return collection(text, at, end)
	case "cmd":
		return collection(text, at, end)
	case "applied":
		if strings.HasPrefix(rest, "-configuration") {
			return lastApplied(text, end+len("-configuration"))
		}
	case "bearer", "basic":
		if !strings.HasPrefix(rest, " ") {
			break
		}
		if start, stop = scalar(text, end+1); isCredential(text[start:stop], text[:at]) {
			return start, stop
		}
	case "private":
		if strings.HasPrefix(rest, " KEY-----") {
			return end + len(" KEY-----"), len(text)
		}
	}
	return credential(text, word, at, end)
}

// valueAfter skips the quote, colon or equals sign and spaces that follow a key.
func valueAfter(text string, end int) (int, bool) {
	rest := strings.TrimLeft(text[end:], `\"'`)
	if rest == "" || rest[0] != ':' && rest[0] != '=' {
		return 0, false
	}
	return len(text) - len(strings.TrimLeft(rest[1:], " ")), true
}

// scalar returns the extent of a word, or of the content of a quoted string.
func scalar(text string, at int) (start, stop int) {
	at = min(at, len(text))
	if start = len(text) - len(strings.TrimLeft(text[at:], `\`)); strings.HasPrefix(text[start:], `"`) {
		return start + 1, closingQuote(text, start+1, start-at) - (start - at)
	}
	if inside, quoted := strings.CutPrefix(text[at:], "'"); quoted {
		value, _, _ := strings.Cut(inside, "'")
		return at + 1, at + 1 + len(value)
	}
	if length := strings.IndexAny(text[at:], " \t\n\"\\&"); length >= 0 {
		return at, at + length
	}
	return at, len(text)
}

// closingQuote finds the quote that ends a string whose own quotes have the
// given number of backslashes before them. Each quoting doubles them and adds one.
func closingQuote(text string, at, escapes int) int {
	for run := 0; at < len(text); at++ {
		switch {
		case text[at] == '\\':
			run++
		case text[at] == '"' && run%(2*escapes+2) == escapes:
			return at
		default:
			run = 0
		}
	}
	return len(text) + escapes
}

// cutEnvironment handles a Go dump that was cut inside its list of variables.
func cutEnvironment(text string) string {
	stop := strings.LastIndex(text, "ValueFrom:")
	if stop < 0 {
		return text
	}
	start := strings.Index(text, "Value:")
	if start < 0 || start > strings.Index(text, "ValueFrom:") {
		start = 0
	}
	return text[:start] + Withheld + text[stop+len("ValueFrom:"):]
}
