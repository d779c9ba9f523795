// Package redact swaps the names in a report for stable pseudonyms.
//
// Names come from three places: the store's own lists, what the report's text
// announces (node="x"), and shapes such as addresses and generated pod names.
// Each is then replaced wherever it stands, alone or as part of a longer name.
// A name that is also an ordinary word is replaced only where it stands as a
// name, so that sentences and commands stay readable.
package redact

import (
	"strings"

	"backwake/internal/docket"
	"backwake/schema"
)

// Report puts a redacted copy of a report on an empty docket. A pseudonym
// depends only on the name, its kind and the key, which may be empty.
func Report(from, into *docket.Docket, names []schema.Name, key string) error {
	r := &replacer{dictionary: newDictionary(), key: []byte(key), seen: map[string]string{}}
	for _, name := range names {
		r.add(name)
	}
	for i := range from.Len() {
		r.add(schema.Name{Kind: schema.NameCluster, Text: from.Heading(i).Cluster})
		r.add(schema.Name{Kind: schema.NameOther, Text: from.Heading(i).Subject})
	}
	for _, name := range r.announcedIn(from) {
		r.add(name)
	}
	rewrite := rewriter(r.value)
	into.Frame = rewrite.frame(from.Frame)
	for i := range from.Len() {
		redacted := rewrite.incident(from.Whole(i))
		redacted.Title = retitle(redacted.Title, from.Heading(i).Subject, redacted.Subject)
		into.Add(redacted)
	}
	return from.Err()
}

// announcedIn gives, once each, the names that a report's text announces.
func (r *replacer) announcedIn(report *docket.Docket) (names []schema.Name) {
	known := map[schema.Name]bool{}
	listen := rewriter(func(_, text string) string {
		for _, name := range r.harvest(text) {
			if !known[name] {
				// A part of the text would hold on to all of it.
				name.Text = strings.Clone(name.Text)
				known[name], names = true, append(names, name)
			}
		}
		return text
	})
	listen.frame(report.Frame)
	for i := range report.Len() {
		listen.incident(report.Whole(i))
	}
	return names
}

// retitle catches a subject that is an ordinary word, as in "Nodes flap in main".
func retitle(title, subject, pseudonym string) string {
	if strings.Contains(title, pseudonym) {
		return title
	}
	return strings.TrimSpace(strings.Replace(title+" ", " "+subject+" ", " "+pseudonym+" ", 1))
}
