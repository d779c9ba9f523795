package redact

import (
	"encoding/json"
	"strings"

	"backwake/schema"
)

// rewriter gives the text to put in a field's place. The key is the field's
// name, where that tells what it holds.
type rewriter func(key, text string) string

// frame copies all of a report but its incidents.
func (rewrite rewriter) frame(r schema.Report) schema.Report {
	r.Coverage.Sources = mapped(r.Coverage.Sources, func(s schema.SourceCoverage) schema.SourceCoverage {
		s.Source = schema.Source(rewrite.text(string(s.Source)))
		return s
	})
	r.Coverage.Assumptions = mapped(r.Coverage.Assumptions, rewrite.text)
	r.Checked = mapped(r.Checked, rewrite.text)
	r.Missing = mapped(r.Missing, rewrite.missing)
	return r
}

func (rewrite rewriter) text(text string) string {
	return rewrite("", text)
}

// incident copies one that came from a docket.
func (rewrite rewriter) incident(i schema.Incident) schema.Incident {
	if details, ok := i.Details.(*schema.EncodedDetails); ok {
		i.Details = schema.EncodedDetails{RawMessage: rewrite.json(string(details.RawMessage)), LaidOut: mapped(details.LaidOut, rewrite.table)}
	}
	i.Cluster, i.Subject, i.Key = rewrite("name", i.Cluster), rewrite("name", i.Subject), ""
	i.Title, i.Summary = rewrite.text(i.Title), rewrite.text(i.Summary)
	i.Cause.Name, i.Cause.Explanation = rewrite("name", i.Cause.Name), rewrite.text(i.Cause.Explanation)
	i.Notes = mapped(i.Notes, rewrite.text)
	i.Missing = mapped(i.Missing, rewrite.missing)
	i.RuledOut = mapped(i.RuledOut, func(r schema.RuledOut) schema.RuledOut {
		return schema.RuledOut{Type: r.Type, Name: rewrite("name", r.Name), Why: rewrite.text(r.Why)}
	})
	i.Fixes = mapped(i.Fixes, func(f schema.Fix) schema.Fix {
		return schema.Fix{What: rewrite.text(f.What), Change: rewrite.text(f.Change)}
	})
	i.Chain = mapped(i.Chain, func(link schema.Link) schema.Link {
		link.What = rewrite.text(link.What)
		link.Evidence = mapped(link.Evidence, func(e schema.Evidence) schema.Evidence {
			return schema.Evidence{Origin: rewrite.text(e.Origin), Text: rewrite.text(e.Text)}
		})
		return link
	})
	return i
}

func (rewrite rewriter) missing(m schema.Missing) schema.Missing {
	return schema.Missing{What: rewrite.text(m.What), Command: rewrite.text(m.Command)}
}

func (rewrite rewriter) table(t schema.Table) schema.Table {
	rows := mapped(t.Rows, func(cells []string) []string {
		row := make([]string, min(len(cells), len(t.Columns)))
		for i := range row {
			row[i] = rewrite(t.Columns[i], cells[i])
		}
		return row
	})
	return schema.Table{Title: rewrite.text(t.Title), Columns: mapped(t.Columns, rewrite.text), Rows: rows}
}

// json rewrites the string values of a compact document, which keeps its order and
// works for the details of any kind.
func (rewrite rewriter) json(document string) json.RawMessage {
	out, key := make([]byte, 0, len(document)), ""
	for {
		before, literal, after := cutString(document)
		out, document = append(out, before...), after
		switch {
		case literal == "":
			return out
		case strings.HasPrefix(after, ":"):
			out, key = append(out, literal...), strings.Trim(literal, `"`)
		default:
			var text string
			_ = json.Unmarshal([]byte(literal), &text) // The docket wrote it.
			encoded, _ := json.Marshal(rewrite(key, text))
			out = append(out, encoded...)
		}
	}
}

// cutString finds the first string in JSON, with its quotes. An expression would take a third of the time of redacting.
func cutString(document string) (before, literal, after string) {
	start := strings.IndexByte(document, '"')
	for i := start + 1; start >= 0 && i < len(document); i++ {
		switch document[i] {
		case '\\':
			i++
		case '"':
			return document[:start], document[start : i+1], document[i+1:]
		}
	}
	return document, "", ""
}

func mapped[T any](items []T, change func(T) T) []T {
	changed := make([]T, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
