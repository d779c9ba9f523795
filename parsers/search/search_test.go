package search

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"backwake/schema"
)

func readDate(text string) (time.Time, error) {
	return time.Parse(time.DateOnly, text)
}

// show writes a filter with no needless brackets.
func show(f schema.Filter) string {
	var parts []string
	for _, part := range f.Parts {
		if text := show(part); text != "" {
			parts = append(parts, text)
		}
	}
	switch {
	case f.Op == schema.FilterMatch:
		return fmt.Sprintf("%s<%s>", f.Field, f.Pattern)
	case f.Op == schema.FilterNone:
		return "!" + parts[0]
	case len(parts) < 2:
		return strings.Join(parts, "")
	case f.Op == schema.FilterAny:
		return "(" + strings.Join(parts, " | ") + ")"
	}
	return "(" + strings.Join(parts, " & ") + ")"
}

func TestParse(t *testing.T) {
	for expression, want := range map[string]string{
		`node=ip-10-* source=descheduler "Evicted pod"`: "(node<ip-10-*> & source<descheduler> & text<Evicted pod>)",
		`a b OR c AND d`:                   "((text<a> & text<b>) | (text<c> & text<d>))",
		`NOT (a OR b) level!=info`:         "(!(text<a> | text<b>) & !level<info>)",
		`NOT Level!=info`:                  "level<info>",
		`"say \"OR\" \\" 'x="y"' "OR" or`:  `(text<say "OR" \> & text<x="y"> & text<OR> & text<or>)`,
		`pod="shop/web 1" can't origin=""`: "(pod<shop/web 1> & text<can't> & origin<>)",
	} {
		if got, err := Parse(expression, readDate); err != nil || show(got.Filter) != want {
			t.Errorf("%s: got %s, %v; want %s", expression, show(got.Filter), err, want)
		}
	}
}

func TestTimesBoundTheWholeSearch(t *testing.T) {
	got, err := Parse("since=2026-05-05 a OR b until=2026-05-06", readDate)
	if err != nil || got.Since.Day() != 5 || got.Until.Day() != 6 || show(got.Filter) != "(text<a> | text<b>)" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestErrorsPointAtTheColumn(t *testing.T) {
	for expression, want := range map[string]string{
		``:                      "column 1: the search ends too soon",
		`é nod=x`:               `column 3: there is no field "nod"; did you mean node?`,
		`strategy=x`:            `column 1: there is no field "strategy"; put the term in quotes`,
		`a "b c`:                "column 3: this quote is not closed",
		`a node=`:               "column 8: the search ends too soon",
		`(a OR b`:               "column 8: a bracket is not closed",
		`a b)`:                  `column 4: ")" is out of place`,
		`a OR OR b`:             `column 6: "OR" is out of place`,
		`node= source=x`:        `column 7: "source=x" is out of place`,
		`a since=soon`:          "column 9: parsing time",
		`(a since=2026-05-05)`:  "column 4: since bounds the whole search",
		strings.Repeat("(", 99): "a search may have",
	} {
		if _, err := Parse(expression, readDate); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
}

func TestJoinRestoresWhatTheShellTook(t *testing.T) {
	for want, args := range map[string][]string{
		`node=a "Evicted pod" since="2026-05-05 10:00"`: {"node=a", "Evicted pod", "since=2026-05-05 10:00"},
		`node=a level=error x`:                          {"node=a level=error", "x"},
		`a OR b`:                                        {"a\nOR b"},
	} {
		if got := Join(args); got != want {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}
