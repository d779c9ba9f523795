package scrub

import "strings"

// secretNames end the names of keys whose values are secret. Two words may be
// written as one, or joined by "_" or "-".
var secretNames = [][2]string{
	{"", "token"}, {"", "password"}, {"", "passwd"},
	{"access", "key"}, {"api", "key"}, {"private", "key"}, {"secret", "key"},
	{"client", "secret"}, {"amz", "signature"}, {"goog", "signature"},
}

// isCredential tells "Bearer 8f3a…" from "bearer token".
func isCredential(value, before string) bool {
	return strings.Contains(strings.ToLower(before[max(0, len(before)-24):]), "authorization") ||
		len(value) >= 8 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz.,:;") != ""
}

// credential finds a JSON web token, the login in a URL, or the value of a key
// or flag named for a secret.
func credential(text, word string, at, end int) (start, stop int) {
	before, rest := text[:at], text[end:]
	switch {
	case strings.HasPrefix(text[at:], "eyJhbG"):
		return scalar(text, at)
	case strings.HasPrefix(rest, "://"):
		return login(text, end+len("://"))
	case !namesSecret(before, word) && (text[at:end] != "SECRET" || !strings.HasSuffix(before, "_")):
		return 0, 0
	case strings.HasSuffix(before, "--") && strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, " -") && !isProse(rest[1:]):
		return scalar(text, end+1)
	}
	value, ok := valueAfter(text, end)
	// "failed to get token: timed out" is prose.
	if !ok || strings.HasPrefix(rest, ": ") && strings.HasSuffix(before, " ") && isProse(text[value:]) {
		return 0, 0
	}
	return scalar(text, value)
}

// namesSecret reports whether a word in lower case ends one of the secretNames.
func namesSecret(before, word string) bool {
	for _, name := range secretNames {
		lead, ok := strings.CutSuffix(word, name[1])
		if ok && lead == "" && (strings.HasSuffix(before, "_") || strings.HasSuffix(before, "-")) {
			lead = strings.ToLower(before[max(0, len(before)-1-len(name[0])) : len(before)-1])
		}
		if ok && strings.HasSuffix(lead, name[0]) {
			return true
		}
	}
	return false
}

// login returns the password of the URL whose authority starts at an offset, or a
// user name that is long enough to be a token.
func login(text string, at int) (start, stop int) {
	const shortestToken = 20
	authority := text[at:]
	if end := strings.IndexAny(authority, "/ \t\n\"\\"); end >= 0 {
		authority = authority[:end]
	}
	host := strings.LastIndexByte(authority, '@')
	if host < 0 || strings.HasPrefix(authority[host:], "@sha256:") {
		return 0, 0
	}
	switch user, _, hasPassword := strings.Cut(authority[:host], ":"); {
	case len(user) >= shortestToken:
		return at, at + host
	case hasPassword:
		return at + len(user) + 1, at + host
	}
	return 0, 0
}

func isProse(text string) bool {
	first, _, several := strings.Cut(text[:min(len(text), 32)], " ")
	return several && !strings.ContainsAny(first, "0123456789_='\"")
}
