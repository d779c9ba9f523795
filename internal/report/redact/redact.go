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

	"backwake/schema"
)

// Report gives a redacted copy of a report. A pseudonym depends only on the
// name, its kind and the key, which may be empty.
func Report(report schema.Report, names []schema.Name, key string) (schema.Report, error) {
	r := &replacer{dictionary: newDictionary(), key: []byte(key), seen: map[string]string{}}
	for _, name := range names {
		r.add(name)
	}
	for _, incident := range report.Incidents {
		r.add(schema.Name{Kind: schema.NameCluster, Text: incident.Cluster})
		r.add(schema.Name{Kind: schema.NameOther, Text: incident.Subject})
	}
	var announced []schema.Name
	if _, err := rewriteReport(report, func(_, text string) string {
		announced = append(announced, r.harvest(text)...)
		return text
	}); err != nil {
		return schema.Report{}, err
	}
	for _, name := range announced {
		r.add(name)
	}
	redacted, err := rewriteReport(report, r.value)
	for i, incident := range redacted.Incidents {
		redacted.Incidents[i].Title = retitle(incident.Title, report.Incidents[i].Subject, incident.Subject)
	}
	return redacted, err
}

// retitle catches a subject that is an ordinary word, as in "Nodes flap in main".
func retitle(title, subject, pseudonym string) string {
	if strings.Contains(title, pseudonym) {
		return title
	}
	return strings.TrimSpace(strings.Replace(title+" ", " "+subject+" ", " "+pseudonym+" ", 1))
}
