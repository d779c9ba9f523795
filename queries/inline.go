package queries

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// callMark ends the name of a view that is called.
const callMark = "_in("

var (
	parameter = regexp.MustCompile(`\{\w+:[^{}]+\}`)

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
		before, after, found := strings.Cut(query, callMark)
		if !found {
			return out.String() + query
		}
		start := len(strings.TrimRightFunc(before, func(r rune) bool { return !endsName(r) }))
		view := before[start:]
		body, known := callable()[view+callMark]
		if !known {
			out.WriteString(before + callMark)
			query = after
			continue
		}
		if i := slices.IndexFunc(standIns, func(other standIn) bool { return other.view == view }); i >= 0 {
			body = standIns[i].body
		}
		args, rest := cutArguments(after)
		out.WriteString(before[:start] + "(" + inline(bind(body, args), standIns...) + ")")
		query = rest
	}
}

// bind puts a call's arguments in place of a view's parameters.
func bind(body string, args map[string]string) string {
	return parameter.ReplaceAllStringFunc(body, func(written string) string {
		name, dataType, _ := strings.Cut(written[1:len(written)-1], ":")
		arg, given := args[name]
		switch {
		case !given:
			return written
		case strings.HasPrefix(arg, "'") && dataType != "String":
			return "CAST(" + arg + " AS " + dataType + ")"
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
