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
		view.Name, view.Select, view.Public = name, inline(view.Select), number >= firstPublicView
		if view.Public {
			public = append(public, view)
		} else {
			internal = append(internal, view)
		}
	}
	// backwake's own reads inline the views with parameters.
	all := internal
	for _, view := range callableViews() {
		all = append(all, View{Name: view.Name, Select: inline(view.Select), Public: true})
	}
	for _, view := range readViews("actions") {
		all = append(all, View{Name: view.Name, Select: inline(unbounded(view.Name)), Public: true})
	}
	return append(all, public...)
}

// callableViews returns the views with parameters, as they are written.
func callableViews() []View {
	views := append(readViews("parts"), readViews("actions")...)
	for i := range views {
		views[i].Name += "_in"
	}
	return views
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
