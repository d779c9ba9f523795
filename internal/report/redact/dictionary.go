package redact

import (
	"regexp"
	"slices"
	"strings"

	"backwake/schema"
)

// precedence settles the kind of a name that has several, whatever the order
// in which they are learnt.
var precedence = []schema.NameKind{
	schema.NameNode, schema.NameNamespace, schema.NameWorkload, schema.NameGroup,
	schema.NameCluster, schema.NameAccount, schema.NameAddress, schema.NameOther,
}

// longestName is the most that Kubernetes and DNS allow. It bounds the search
// within a token, which keeps redaction linear.
const longestName = 253

// collection matches the parts of a cloud's path that say what the next part is.
var collection = regexp.MustCompile(`^[a-z]+(?:[A-Z][a-z]+)+s$`)

// dictionary holds the known names, in lower case.
type dictionary struct {
	kinds map[string]schema.NameKind
	// starts has every name cut at each of its joiners.
	starts map[string]bool
}

func newDictionary() dictionary {
	return dictionary{kinds: map[string]schema.NameKind{}, starts: map[string]bool{}}
}

// add learns a name. Of "namespace/name" it learns both; of an ARN, a URL or
// an address, every part that is not an ordinary word.
func (d dictionary) add(name schema.Name) {
	parts := slices.Collect(tokens(name.Text))
	if len(parts) == 2 && parts[1].gap == "/" {
		d.addToken(schema.NameNamespace, parts[0].text)
		parts = parts[1:]
	}
	for _, part := range parts {
		if len(parts) == 1 || !isOrdinary(part.text) && !collection.MatchString(part.text) {
			d.addToken(name.Kind, part.text)
		}
	}
}

func (d dictionary) addToken(kind schema.NameKind, text string) {
	text = strings.ToLower(text)
	if known, ok := d.kinds[text]; isPublic(text) || ok && slices.Index(precedence, known) <= slices.Index(precedence, kind) {
		return
	}
	d.kinds[text] = kind
	for i := range min(len(text), longestName) {
		if isJoiner(text[i]) {
			d.starts[text[:i]] = true
		}
	}
}

// within reports whether some run of a token's parts is a known name, as "shop"
// is in "k8s1-shop-80".
func (d dictionary) within(text string) bool {
	for start := range len(text) {
		if start > 0 && !isJoiner(text[start-1]) {
			continue
		}
		for end := start + 1; end <= min(len(text), start+longestName); end++ {
			if end < len(text) && !isJoiner(text[end]) {
				continue
			}
			run := text[start:end]
			if _, known := d.kinds[run]; known && !isOrdinary(run) {
				return true
			}
			if !d.starts[run] {
				break
			}
		}
	}
	return false
}

func isJoiner(b byte) bool {
	return strings.IndexByte(joiners, b) >= 0
}
