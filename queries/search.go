package queries

import (
	"fmt"
	"regexp"
	"strings"

	"backwake/schema"
)

const searchColumns = "nullIf(time, toDateTime64(0, 9, 'UTC')) AS time, cluster, source, origin, message"

// SearchOptions shape the result of a search.
type SearchOptions struct {
	// Context is how many lines to add on each side of a match, and Limit how
	// many matches to give. Zero means none and all.
	Context, Limit uint
}

// Search gives the statement that finds records: in order of time, or with
// context in the order of their files.
func Search(filter schema.Filter, window Window, opts SearchOptions) Statement {
	var c conditions
	test := c.filter(filter)
	records := "records_in(" + WindowCall + ")"
	matches := fmt.Sprintf("FROM %s AS r WHERE %s ORDER BY r.time, %s", records, test, fileOrder)
	if opts.Limit > 0 {
		matches += fmt.Sprint(" LIMIT ", opts.Limit)
	}
	sql := "SELECT " + searchColumns + " " + matches
	if opts.Context > 0 {
		sql = fmt.Sprintf(`SELECT toBool(%[1]s) AS match, %[2]s FROM %[3]s AS stored
			LEFT SEMI JOIN (
				SELECT input AS near_input, arrayJoin(range(toUInt64(greatest(line, %[4]d) - %[4]d), line + %[4]d + 1)) AS near_line FROM (SELECT input, line %[5]s)
			) AS near ON input = near_input AND line = near_line
			ORDER BY %[6]s`, test, searchColumns, records, opts.Context, matches, fileOrder)
	}
	return Statement{SQL: sql, Args: window.Args(c.args...)}
}

const (
	originFile = "substring(origin, 1, length(origin) - length(toString(line)) - 1)"
	fileOrder  = originFile + ", line, item"
)

// filter gives a filter as an expression, and keeps its values as parameters.
func (c *conditions) filter(f schema.Filter) string {
	parts := make([]string, len(f.Parts))
	for i, part := range f.Parts {
		parts[i] = c.filter(part)
	}
	switch f.Op {
	case schema.FilterAll:
		return "(" + strings.Join(append(parts, "true"), " AND ") + ")"
	case schema.FilterAny:
		return "(" + strings.Join(append(parts, "false"), " OR ") + ")"
	case schema.FilterNone:
		return "NOT (" + strings.Join(append(parts, "false"), " OR ") + ")"
	}
	clause, value := fieldTest(f.Field, f.Pattern)
	c.add(clause, "String", value)
	return c.clauses[len(c.clauses)-1]
}

var globToLike = strings.NewReplacer("*", "%", "%", `\%`, "_", `\_`, `\`, `\\`)

// fieldTest gives a clause, and the value of its parameter.
func fieldTest(field schema.SearchField, glob string) (clause, value string) {
	like := globToLike.Replace(glob)
	switch field {
	case schema.FieldText:
		return "message ILIKE %s", "%" + like + "%"
	case schema.FieldOrigin:
		return "(origin ILIKE %s OR " + originFile + " ILIKE %s)", like
	case schema.FieldCaller:
		return "(caller ILIKE %s OR splitByChar(':', caller)[1] ILIKE %s)", like
	case schema.FieldSource, schema.FieldLevel, schema.FieldCluster, schema.FieldEmitter:
		return string(field) + " ILIKE %s", like
	}
	return "match(message, %s)", mention(field, glob)
}

// mention gives the expression that finds a whole name in a message. Reading the
// text, and not the facts, also finds the lines that no parser has a rule for.
func mention(field schema.SearchField, glob string) string {
	const (
		start = `(?:^|[^\w.-])`
		// A host's domain may follow its name, and so may a full stop.
		end = `(?:$|[^\w-])`
	)
	name := func(glob string) string {
		return strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, `[\w.-]*`)
	}
	if field == schema.FieldNamespace {
		return fmt.Sprintf(`(?i)namespaces?\W{1,4}%[1]s%[2]s|(?:^|[^\w./-])%[1]s/\w`, name(glob), end)
	}
	if namespace, pod, paired := strings.Cut(glob, "/"); paired && field == schema.FieldPod {
		// JSON has the namespace and the name apart, in either order.
		return fmt.Sprintf(`%[1]s%[2]s/%[3]s%[4]s|"%[2]s".*"%[3]s"|"%[3]s".*"%[2]s"`, start, name(namespace), name(pod), end)
	}
	return start + name(glob) + end
}
