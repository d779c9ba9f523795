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
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"
)

//go:embed */*.sql
var viewFiles embed.FS

// The numbers from which the files in views/ are in the manual, and serve only users' SQL.
const (
	firstManualView = "040"
	firstPublicView = "100"
)

// View is one view's definition.
type View struct {
	Name   string
	Select string
}

// BaseViews returns the views that backwake's own reads need, each after those
// that it reads.
func BaseViews() []View {
	return plainViews(func(number string) bool { return number < firstPublicView })
}

// PublicViews returns the views that only users' own SQL reads, since backwake
// writes out the calls of those with parameters.
func PublicViews() []View { return inlined(publicViews()) }

// listsViews matches a statement that asks what there is.
var listsViews = regexp.MustCompile(`(?i)\bshow\s+(full\s+)?tables\b|\b(system|information_schema)\W?\.\W?(tables|columns|views)\b`)

// ViewsFor returns those of the public views that a statement may read.
func ViewsFor(statement string) []View {
	if listsViews.MatchString(statement) {
		return PublicViews()
	}
	var wanted []View
	words := strings.FieldsFunc(statement, endsName)
	for _, view := range slices.Backward(publicViews()) {
		if slices.Contains(words, view.Name) {
			// A plain view may read an earlier one.
			view.Select = inline(view.Select)
			wanted, words = append(wanted, view), append(words, strings.FieldsFunc(view.Select, endsName)...)
		}
	}
	slices.Reverse(wanted)
	return wanted
}

func endsName(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func publicViews() []View {
	views := callableViews()
	for _, action := range readViews("actions") {
		views = append(views, View{action.Name, unbounded(action.Name)})
	}
	return append(views, plainViews(func(number string) bool { return number >= firstPublicView })...)
}

func inlined(views []View) []View {
	for i := range views {
		views[i].Select = inline(views[i].Select)
	}
	return views
}

// ViewNames lists the views that the manual describes.
func ViewNames() []string {
	var names []string
	for _, view := range append(readViews("actions"), plainViews(func(number string) bool { return number >= firstManualView })...) {
		names = append(names, view.Name)
	}
	return names
}

// ViewsHash changes whenever a view does.
func ViewsHash() uint64 {
	return xxh3.HashString(fmt.Sprint(callableViews(), readViews("views"), unbounded("")))
}

func plainViews(wanted func(number string) bool) []View {
	var views []View
	for _, view := range readViews("views") {
		if number, name, _ := strings.Cut(view.Name, "_"); wanted(number) {
			views = append(views, View{name, view.Select})
		}
	}
	return views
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
