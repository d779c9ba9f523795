package queries

import (
	"regexp"
	"strings"
	"sync"
)

var (
	viewCall  = regexp.MustCompile(`\b\w+_in\(`)
	parameter = regexp.MustCompile(`\{(\w+):([^{}]+)\}`)

	// callable holds the text of each view with parameters, by its name and "(".
	callable = sync.OnceValue(func() map[string]string {
		bodies := map[string]string{}
		for _, view := range callableViews() {
			bodies[view.Name+"("] = view.Select
		}
		return bodies
	})
)

// standIn is a SELECT that takes the place of a view whose rows are already known.
type standIn struct{ view, body string }

// inline writes out each call of a view with parameters as a subquery. ClickHouse
// plans a called view twice, so a view three calls deep costs eight times over.
func inline(query string, standIns ...standIn) string {
	var out strings.Builder
	for {
		at := viewCall.FindStringIndex(query)
		if at == nil {
			return out.String() + query
		}
		body, known := callable()[query[at[0]:at[1]]]
		for _, other := range standIns {
			if query[at[0]:at[1]] == other.view+"_in(" {
				body = other.body
			}
		}
		if !known {
			out.WriteString(query[:at[1]])
			query = query[at[1]:]
			continue
		}
		args, rest := cutArguments(query[at[1]:])
		out.WriteString(query[:at[0]] + "(" + inline(bind(body, args), standIns...) + ")")
		query = rest
	}
}

// bind puts a call's arguments in place of a view's parameters.
func bind(body string, args map[string]string) string {
	return parameter.ReplaceAllStringFunc(body, func(written string) string {
		parts := parameter.FindStringSubmatch(written)
		arg, given := args[parts[1]]
		switch {
		case !given:
			return written
		case strings.HasPrefix(arg, "'") && parts[2] != "String":
			return "CAST(" + arg + " AS " + parts[2] + ")"
		}
		return "(" + arg + ")"
	})
}

// cutArguments reads "name = value, …)" and returns what follows it.
func cutArguments(text string) (args map[string]string, rest string) {
	args = map[string]string{}
	start, depth, quoted := 0, 0, false
	for i, char := range text {
		switch {
		case char == '\'':
			quoted = !quoted
		case quoted:
		case depth == 0 && (char == ',' || char == ')'):
			name, value, _ := strings.Cut(text[start:i], "=")
			args[strings.TrimSpace(name)] = strings.TrimSpace(value)
			if start = i + 1; char == ')' {
				return args, text[start:]
			}
		case char == '(' || char == '[':
			depth++
		case char == ')' || char == ']':
			depth--
		}
	}
	return args, ""
}
