// Package search reads the filter language of the search command:
//
//	node=ip-10-* source=descheduler "Evicted pod" since=2h
package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"backwake/schema"
)

// The limits keep the parser's recursion, and the SQL, small.
const (
	longestExpression = 4096
	mostBrackets      = 32
)

// The fields that bound a search in time rather than test a record.
const (
	fieldSince schema.SearchField = "since"
	fieldUntil schema.SearchField = "until"
)

var fields = []schema.SearchField{
	schema.FieldNode, schema.FieldPod, schema.FieldNamespace, schema.FieldGroup, schema.FieldSource, schema.FieldLevel,
	schema.FieldCluster, schema.FieldEmitter, schema.FieldCaller, schema.FieldOrigin, schema.FieldText, fieldSince, fieldUntil,
}

// Error is a mistake at one place in an expression.
type Error struct {
	// Offset is in bytes, and Column in characters from 1.
	Offset, Column int
	Problem        string
}

func (e *Error) Error() string {
	return fmt.Sprintf("column %d: %s", e.Column, e.Problem)
}

func errorAt(at lexer.Position, format string, args ...any) *Error {
	return &Error{Offset: at.Offset, Column: at.Column, Problem: fmt.Sprintf(format, args...)}
}

// Parse reads an expression. readTime reads the values of since and until.
// A mistake in the expression is an *Error.
func Parse(expression string, readTime func(string) (time.Time, error)) (schema.Search, error) {
	if len(expression) > longestExpression || strings.Count(expression, "(") > mostBrackets {
		return schema.Search{}, fmt.Errorf("a search may have %d characters and %d brackets; use \"backwake sql\" for more", longestExpression, mostBrackets)
	}
	tree, err := grammar().ParseString("", expression)
	if err != nil {
		return schema.Search{}, explain(expression, err)
	}
	b := builder{readTime: readTime}
	if b.search.Filter, err = b.alternatives(*tree, true); err != nil {
		return schema.Search{}, err
	}
	return b.search, nil
}

// explain words a syntax error for someone who has not seen the grammar.
func explain(expression string, err error) error {
	syntax, ok := errors.AsType[participle.Error](err)
	if !ok {
		return err
	}
	at := syntax.Position()
	rest := expression[at.Offset:]
	switch {
	case rest == "" && strings.Count(expression, "(") > strings.Count(expression, ")"):
		return errorAt(at, "a bracket is not closed; add )")
	case rest == "":
		return errorAt(at, "the search ends too soon; add a word, a \"phrase\" or a field=value")
	case rest[0] == '"' || rest[0] == '\'':
		return errorAt(at, "this quote is not closed; add another %c", rest[0])
	}
	return errorAt(at, "%q is out of place; put it in quotes to search for it", strings.Fields(rest)[0])
}

// builder turns a parse tree into a search.
type builder struct {
	readTime func(string) (time.Time, error)
	search   schema.Search
}

// alternatives builds a filter. Only outer terms may bound the search in time,
// and they bound all of its alternatives.
func (b *builder) alternatives(tree alternatives, outer bool) (schema.Filter, error) {
	either := schema.Filter{Op: schema.FilterAny}
	for _, conjunction := range tree.Any {
		all := schema.Filter{Op: schema.FilterAll}
		for _, t := range conjunction.All {
			filter, err := b.term(t, outer)
			if err != nil {
				return schema.Filter{}, err
			}
			all.Parts = append(all.Parts, filter)
		}
		either.Parts = append(either.Parts, all)
	}
	return either, nil
}

func (b *builder) term(t term, outer bool) (filter schema.Filter, err error) {
	name, unequal := strings.CutSuffix(strings.TrimSuffix(t.Field, "="), "!")
	field, negated := schema.SearchField(strings.ToLower(name)), t.Negated != unequal
	switch {
	case t.Group != nil:
		filter, err = b.alternatives(*t.Group, false)
	case field == "":
		filter = schema.Filter{Op: schema.FilterMatch, Field: schema.FieldText, Pattern: t.Value.text()}
	case !slices.Contains(fields, field):
		err = unknownField(t.Pos, name)
	case field != fieldSince && field != fieldUntil:
		filter = schema.Filter{Op: schema.FilterMatch, Field: field, Pattern: t.Value.text()}
	case negated || !outer:
		err = errorAt(t.Pos, "%s bounds the whole search; write it outside brackets, with = and without NOT", field)
	default:
		err = b.bound(field, *t.Value)
	}
	if negated {
		filter = schema.Filter{Op: schema.FilterNone, Parts: []schema.Filter{filter}}
	}
	return filter, err
}

func (b *builder) bound(field schema.SearchField, v value) error {
	at, err := b.readTime(v.text())
	switch {
	case err != nil:
		return errorAt(v.Pos, "%v", err)
	case field == fieldSince:
		b.search.Since = at
	default:
		b.search.Until = at
	}
	return nil
}

func unknownField(at lexer.Position, name string) error {
	const closeEnough = 2
	names := make([]string, len(fields))
	for i, field := range fields {
		if names[i] = string(field); levenshtein.ComputeDistance(strings.ToLower(name), names[i]) <= min(closeEnough, len(name)/2) {
			return errorAt(at, "there is no field %q; did you mean %s?", name, field)
		}
	}
	return errorAt(at, "there is no field %q; put the term in quotes to search for it as text, or use one of %s", name, strings.Join(names, ", "))
}

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func (v value) text() string {
	switch {
	case v.Quoted == "":
		return v.Word
	case v.Quoted[0] == '"':
		return unescape.Replace(v.Quoted[1 : len(v.Quoted)-1])
	}
	return v.Quoted[1 : len(v.Quoted)-1]
}
