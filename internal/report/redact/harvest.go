package redact

import (
	"regexp"
	"strings"

	"backwake/schema"
)

// resourcePaths match the identifiers that are made of names throughout. Each
// starts with a literal, which makes it quick to look for.
var resourcePaths = []*regexp.Regexp{
	regexp.MustCompile(`arn:aws[\w:/.@+=-]+`),
	regexp.MustCompile(`system:serviceaccount:[\w:.-]+`),
	regexp.MustCompile(`projects/[\w/.-]+`),
	regexp.MustCompile(`/subscriptions/[\w/.-]+`),
	regexp.MustCompile(`/SUBSCRIPTIONS/[\w/.-]+`),
}

// harvest finds what a text itself shows to be names, such as node="x", which
// covers the names that no parser picked out.
func (d dictionary) harvest(text string) []schema.Name {
	var found []schema.Name
	for _, path := range resourcePaths {
		for _, match := range path.FindAllString(text, -1) {
			found = append(found, schema.Name{Kind: schema.NameOther, Text: match})
		}
	}
	for t := range tokens(text) {
		name, paired := strings.CutPrefix(t.after, "/")
		paired = paired && t.gap != "/"
		kind, ok := d.announced(t, paired)
		if !ok || t.isSyntax() {
			continue
		}
		if paired {
			if name = name[:tokenLength(name)]; mayBeName(t.text) || mayBeName(name) {
				found = append(found, schema.Name{Kind: kind, Text: t.text + "/" + name})
			}
		} else if _, known := d.kinds[strings.ToLower(t.text)]; !known && mayBeName(t.text) {
			found = append(found, schema.Name{Kind: kind, Text: t.text})
		}
	}
	return found
}

// mayBeName rules out words, files, and the blanks in capitals that a reader fills in.
func mayBeName(text string) bool {
	return !isOrdinary(text) && text != strings.ToUpper(text) && !fileEnding.MatchString(text)
}

// announced gives the kind of name that the words before a token make it.
func (d dictionary) announced(t token, paired bool) (schema.NameKind, bool) {
	if kind, ok := t.assigned(); ok {
		return kind, true
	}
	switch {
	case t.gap == "/":
		return schema.NameWorkload, d.kinds[t.previous] == schema.NameNamespace && !isOrdinary(t.previous)
	case t.gap == " " && paired, (t.gap == ` "` || t.gap == ` \"`) && !strings.HasPrefix(t.after, " "):
		// As in: pod shop/web, and: pods "web" not found.
		return cueOf(t.previous)
	}
	return "", false
}
