package queries

import (
	"regexp"
	"strings"
	"testing"
)

func TestInlineBindsArguments(t *testing.T) {
	got := inline("SELECT 1 FROM facts_in(kinds = ['a,b', 'c)'], cluster = '*', since = '1970-01-01', until = f({until:DateTime64(9)}, 2)) AS f WHERE built_in(x)")
	for _, want := range []string{
		"SELECT 1 FROM (WITH", "kind IN (['a,b', 'c)'])", "cluster = ('*')",
		"BETWEEN CAST('1970-01-01' AS DateTime64(9)) AND (f({until:DateTime64(9)}, 2))", ") AS f WHERE built_in(x)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestBaseViewsLookUpInputsAsASnapshotExpects(t *testing.T) {
	for _, view := range callableViews() {
		if strings.Count(view.Select, "input_index") != strings.Count(view.Select, indexSubquery)+strings.Count(view.Select, restatedSubquery) {
			t.Errorf("%s reads input_index other than by %s", view.Name, indexSubquery)
		}
	}
}

func TestAStandInTakesAViewsPlaceAtAnyDepth(t *testing.T) {
	got := inline("SELECT 1 FROM evictions_in(cluster = 'a', since = early, until = late)", standIn{"pod_mentions", "SELECT {cluster:String} AS standing"})
	if !strings.Contains(got, "'a')))) AS standing") || strings.Contains(got, "'pod-scheduled'") {
		t.Errorf("pod_mentions is still read in:\n%s", got)
	}
}

func TestLifeFactsAreThoseOfNodeLives(t *testing.T) {
	quoted := make([]string, len(LifeFacts()))
	for i, kind := range LifeFacts() {
		quoted[i] = "'" + string(kind) + "'"
	}
	if kinds := "[" + strings.Join(quoted, ", ") + "]"; !strings.Contains(callable()["node_lives_in("], "FROM fact_copies_in(kinds = "+kinds) {
		t.Errorf("node_lives is not made of %s", kinds)
	}
}

// ClickHouse searches a scalar of over 1 MB for each row, so the time grows with the square of the store.
func TestOnlyListsOfInputsAreLookedUpAsScalars(t *testing.T) {
	lookUp := regexp.MustCompile(`(\S+)(?: NOT)? IN ([a-z_]+(?:\.\d)?)\b`)
	for _, view := range append(callableViews(), readViews("views")...) {
		for _, found := range lookUp.FindAllStringSubmatch(view.Select, -1) {
			if name, _, _ := strings.Cut(found[2], "."); found[1] != "input" && strings.Contains(view.Select, ") AS "+name) {
				t.Errorf("%s has %s; give IN a subquery", view.Name, found[0])
			}
		}
	}
}
