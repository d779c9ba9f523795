package queries

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Saved is a query in saved/. Its first comment line is its summary, and a line
// such as "--   top=20   how many to list" declares a parameter and its default.
// Every one also takes the parameters of a Window.
type Saved struct {
	Name, Summary, SQL string
	Parameters         []Parameter
}

// Parameter is a value that a user may set.
type Parameter struct {
	Name, Default string
}

var parameterLine = regexp.MustCompile(`(?m)^--   (\w+)=(\S*)`)

// SavedQueries lists the saved queries by name.
func SavedQueries() []Saved {
	files, _ := fs.Glob(viewFiles, "saved/*.sql") // The pattern is valid.
	all := make([]Saved, len(files))
	for i, file := range files {
		text, _ := viewFiles.ReadFile(file) // It is embedded.
		summary, _, _ := strings.Cut(strings.TrimPrefix(string(text), "-- "), "\n")
		all[i] = Saved{Name: strings.TrimSuffix(path.Base(file), ".sql"), Summary: summary, SQL: string(text)}
		for _, match := range parameterLine.FindAllStringSubmatch(all[i].SQL, -1) {
			all[i].Parameters = append(all[i].Parameters, Parameter{Name: match[1], Default: match[2]})
		}
	}
	return all
}

// Usage gives the parameters with their defaults, as a user would type them.
func (s Saved) Usage() string {
	settings := make([]string, len(s.Parameters))
	for i, p := range s.Parameters {
		settings[i] = p.Name + "=" + p.Default
	}
	return strings.Join(settings, " ")
}

// Bind gives the statement for a window and settings of the form name=value.
func (s Saved) Bind(window Window, settings []string, now time.Time) (Statement, error) {
	values := map[string]string{}
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		if !ok || !slices.ContainsFunc(s.Parameters, func(p Parameter) bool { return p.Name == name }) {
			return Statement{}, fmt.Errorf("%s has no parameter %q; it takes %s", s.Name, name, strings.TrimSpace(s.Usage()+" --since --until --cluster"))
		}
		values[name] = value
	}
	args := window.Args()
	for _, p := range s.Parameters {
		value, given := values[p.Name]
		if !given {
			value = p.Default
		}
		value, err := s.convert(p.Name, value, now)
		if err != nil {
			return Statement{}, fmt.Errorf("%s: %w", p.Name, err)
		}
		args = append(args, clickhouse.Named(p.Name, value))
	}
	return Statement{SQL: withoutComments(s.SQL), Args: args}, nil
}

// convert reads a value by the type that the SQL gives its parameter. Text is
// a pattern for LIKE, which the user writes with *.
func (s Saved) convert(name, value string, now time.Time) (string, error) {
	switch {
	case strings.Contains(s.SQL, "{"+name+":String}"):
		return globToLike.Replace(value), nil
	case !strings.Contains(s.SQL, "{"+name+":DateTime64"):
		if value == "" || strings.Trim(value, "0123456789") != "" {
			return "", fmt.Errorf("%q is not a whole number", value)
		}
		return value, nil
	case value == "now":
		return timeText(now), nil
	}
	at, err := ParseWhen(value, now)
	return timeText(at), err
}
