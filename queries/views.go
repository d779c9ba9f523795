// Package queries holds the store's SQL: the views, the saved queries, and the
// typed reads over them.
//
// A file in parts/ or actions/ is one SELECT with the parameters cluster, since
// and until, and becomes the view NAME_in. Filters do not pass through window
// functions, so each takes its window as parameters. A file in actions/ also
// becomes the public view NAME, its unbounded call. The files in views/ are
// plain views, created in the order of their numbers.
package queries

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

//go:embed */*.sql
var viewFiles embed.FS

// firstPublicView is the number from which the files in views/ serve only users' SQL.
const firstPublicView = "100"

// View is one view's definition.
type View struct {
	Name   string
	Select string
	// Public marks a view that only users' own SQL reads.
	Public bool
}

// Views returns every view, each after those that it reads.
func Views() []View {
	var internal, public []View
	for _, view := range readViews("views") {
		number, name, _ := strings.Cut(view.Name, "_")
		view.Name, view.Public = name, number >= firstPublicView
		if view.Public {
			public = append(public, view)
		} else {
			internal = append(internal, view)
		}
	}
	// ClickHouse does not look into a view with parameters until it is called.
	actions := readViews("actions")
	for _, view := range append(readViews("parts"), actions...) {
		internal = append(internal, View{Name: view.Name + "_in", Select: view.Select})
	}
	for _, view := range actions {
		internal = append(internal, View{Name: view.Name, Select: unbounded(view.Name), Public: true})
	}
	return append(internal, public...)
}

func unbounded(action string) string {
	return fmt.Sprintf(`SELECT * EXCEPT (slack, cited) REPLACE (nullIf(time, toDateTime64(0, 9, 'UTC')) AS time),
		arrayDistinct(arrayMap(cite -> cite.1, cited)) AS evidence
		FROM %s_in(cluster = '*', since = '1970-01-01', until = '2262-01-01')`, action)
}

func readViews(dir string) []View {
	files, _ := fs.Glob(viewFiles, dir+"/*.sql") // The pattern is valid.
	views := make([]View, len(files))
	for i, file := range files {
		text, _ := viewFiles.ReadFile(file) // It is embedded.
		views[i] = View{Name: strings.TrimSuffix(path.Base(file), ".sql"), Select: withoutComments(string(text))}
	}
	return views
}

func withoutComments(sql string) string {
	var code strings.Builder
	for line := range strings.Lines(sql) {
		if !strings.HasPrefix(strings.TrimSpace(line), "--") {
			code.WriteString(line)
		}
	}
	return strings.TrimSuffix(strings.TrimSpace(code.String()), ";")
}
