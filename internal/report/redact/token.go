package redact

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"backwake/schema"
)

// joiners hold the parts of one name together.
const joiners = "-._"

// escape matches the escapes that would run into the name that follows them.
var escape = regexp.MustCompile(`^(?:\\(?:[nrt]|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})|%[2-5][0-9A-F])`)

// token is a word or a name, with its surroundings.
type token struct {
	text string
	// start is its offset in the whole text.
	start int
	// previous is the token before it, and gap is what lies between the two.
	previous, gap string
	// after is the rest of the whole text.
	after string
}

// tokens yields each run of letters, digits and inner joiners.
func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		previous, previousEnd := "", 0
		for at := 0; at < len(text); {
			r, size := utf8.DecodeRuneInString(text[at:])
			if !isAlphanumeric(r) {
				if r == '\\' || r == '%' {
					size = max(size, len(escape.FindString(text[at:])))
				}
				at += size
				continue
			}
			end := at + tokenLength(text[at:])
			if !yield(token{text[at:end], at, previous, text[previousEnd:at], text[end:]}) {
				return
			}
			previous, previousEnd, at = text[at:end], end, end
		}
	}
}

func tokenLength(text string) int {
	if end := strings.IndexFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(joiners, r) }); end >= 0 {
		text = text[:end]
	}
	return len(strings.TrimRight(text, joiners))
}

func isAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// isSyntax reports whether a token is part of a language, whatever else it
// might name: a flag, an API group, a label's key or a source file.
func (t token) isSyntax() bool {
	switch {
	case strings.HasSuffix(t.gap, "--"), strings.HasSuffix(t.gap, " -"), strings.HasSuffix(t.text, ".go"):
		return true
	case t.gap == " " && t.previous == "backwake":
		return true
	case t.text == "system" && strings.HasPrefix(t.after, ":") && !strings.HasPrefix(t.after, ": "):
		return true
	case t.gap == "/" && strings.Contains(t.previous, ".") && publicDomain.MatchString(t.previous):
		return true
	}
	return strings.HasPrefix(t.after, "/v") && apiVersion.MatchString(t.after)
}

// cues are the endings of the words that announce a name, longest first.
var cues = []struct {
	ending string
	kind   schema.NameKind
}{
	{"serviceaccount", schema.NameNamespace}, {"namespace", schema.NameNamespace},
	{"statefulset", schema.NameWorkload}, {"deployment", schema.NameWorkload}, {"replicaset", schema.NameWorkload},
	{"daemonset", schema.NameWorkload}, {"workload", schema.NameWorkload}, {"service", schema.NameWorkload},
	{"ingress", schema.NameWorkload}, {"job", schema.NameWorkload}, {"hpa", schema.NameWorkload},
	{"pod", schema.NameWorkload}, {"app", schema.NameWorkload}, {"placeholder", schema.NameWorkload},
	{"subscription", schema.NameAccount}, {"project", schema.NameAccount}, {"account", schema.NameAccount},
	{"username", schema.NameAccount}, {"user", schema.NameAccount},
	{"balancer", schema.NameGroup}, {"group", schema.NameGroup}, {"pool", schema.NameGroup},
	{"instance", schema.NameNode}, {"member", schema.NameNode}, {"node", schema.NameNode},
	{"cluster", schema.NameCluster}, {"name", schema.NameOther},
}

// cueOf gives the kind of name that a word such as "nodeGroup" announces.
func cueOf(word string) (schema.NameKind, bool) {
	word = strings.ToLower(word)
	if word == "n" {
		return schema.NameNamespace, true
	}
	for _, cue := range cues {
		if strings.HasSuffix(word, cue.ending) || strings.HasSuffix(strings.TrimSuffix(word, "s"), cue.ending) {
			return cue.kind, true
		}
	}
	return "", false
}

// assignment matches the gap in node="x", "node":"x", Node:"x" and nodes/x.
var assignment = regexp.MustCompile(`^(?:=\[?\\?"?|\\?"?: ?\[?\\?"|/)$`)

// assigned gives the kind of name that a token is, if it is the value of a key.
func (t token) assigned() (schema.NameKind, bool) {
	// In `target group: "AccessDenied: User…"` the quote opens a sentence.
	sentence := strings.HasPrefix(t.gap, ": ") && strings.HasPrefix(strings.TrimPrefix(t.after, ":"), " ")
	if t.gap == " " || sentence || !assignment.MatchString(t.gap) {
		return "", false
	}
	return cueOf(t.previous)
}

// standsAsName reports whether the text around an ordinary word shows that
// here it is a name of the given kind.
func (t token) standsAsName(kind schema.NameKind) bool {
	quoted := strings.HasSuffix(t.gap, `"`) && strings.HasPrefix(strings.TrimPrefix(t.after, `\`), `"`) && !strings.HasPrefix(strings.TrimLeft(t.after, `\"`), ":")
	if _, assigned := t.assigned(); assigned || quoted || t.gap == "/" || strings.HasPrefix(t.after, "/") && kind == schema.NameNamespace {
		return true
	}
	announced, ok := cueOf(t.previous)
	// "The pod restarts" and "pods pending" are sentences, not a kind and a name.
	sentence := t.gap == " " && (strings.HasSuffix(t.previous, "s") || strings.EqualFold(t.previous, "pod"))
	return ok && !sentence && (t.gap == " " || t.gap == ": " || t.gap == " '") && (announced == kind || announced == schema.NameOther)
}
