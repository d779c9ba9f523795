package queries

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// Activity is when the records name an object in one cluster and namespace.
type Activity struct {
	Cluster   string `ch:"cluster"`
	Namespace string `ch:"space"`
	// First is the earliest dated sighting, and Recent the latest minutes that
	// have one, the latest first. Both are empty for an undated object.
	First  time.Time   `ch:"first"`
	Recent []time.Time `ch:"recent"`
}

// Sought is an object to look for.
type Sought struct {
	schema.Ref
	// Owned is an expression for the names of what it owns, or empty.
	Owned string
	// Kinds are the facts to look in, and Minutes bounds Activity.Recent.
	Kinds   []schema.FactKind
	Minutes int
	// InObjects looks in the sightings of objects too.
	InObjects bool
	// Skipped holds the times between which no facts are read.
	Skipped schema.Span
}

// Locate finds where and when an object was seen.
func (r *Reader) Locate(ctx context.Context, window Window, sought Sought) ([]Activity, error) {
	named := "(name = {name:String} AND object_kind IN ({kind:String}, '')) OR (related_name = {name:String} AND related_kind = {kind:String})"
	space := "if(namespace = '' OR related_name = {name:String}, related_namespace, namespace)"
	switch {
	case sought.Kind == "Node":
		named, space = "node = {name:String} OR (name = {name:String} AND object_kind = 'Node')", "''"
	case sought.Owned != "":
		named += " OR (startsWith(name, {name:String}) AND match(name, {owned:String}))"
	}
	if sought.Skipped.From.Before(sought.Skipped.To) {
		named = fmt.Sprintf("(time <= toDateTime64('%s', 9) OR time >= toDateTime64('%s', 9)) AND (%s)", timeText(sought.Skipped.From), timeText(sought.Skipped.To), named)
	}
	const facts = "SELECT cluster, time, %s AS space, %s AS dated FROM fact_copies_in(kinds = {kinds:Array(String)}, " + WindowCall + ") WHERE %s AND (%s)"
	sightings := []string{fmt.Sprintf(facts, space, "true", "kind != 'event'", named)}
	if slices.Contains(sought.Kinds, schema.FactEvent) {
		// An Event's age shows only that the object exists: it may be counted from the wrong time.
		sightings = append(sightings, fmt.Sprintf(facts, space, "uid != ''", "kind = 'event'", named))
	}
	if sought.InObjects {
		sightings = append(sightings, "SELECT cluster, time, namespace, true FROM object_copies_in(kinds = [{kind:String}], "+WindowCall+") WHERE name = {name:String}")
	}
	query := fmt.Sprintf(`
		SELECT cluster, space, minIf(time, dated AND toUnixTimestamp64Nano(time) > 0 AS timely) AS first,
		       arrayMap(minute -> toDateTime64(60 * minute, 9, 'UTC'),
		                arraySlice(arrayReverseSort(groupUniqArrayIf(intDiv(toUnixTimestamp64Nano(time), 60000000000), timely)), 1, {minutes:UInt32})) AS recent
		FROM (%s)
		GROUP BY cluster, space HAVING space IN ('', {namespace:String}) OR {namespace:String} = ''
		ORDER BY cluster, space`, strings.Join(sightings, " UNION ALL "))
	found, err := Select[Activity](ctx, r, query, window.Args(
		clickhouse.Named("kind", sought.Kind), clickhouse.Named("namespace", sought.Namespace), clickhouse.Named("name", sought.Name),
		clickhouse.Named("owned", sought.Owned), clickhouse.Named("kinds", texts(sought.Kinds)), clickhouse.Named("minutes", sought.Minutes),
	)...)
	if err != nil {
		return nil, fmt.Errorf("look for %s %s: %w", sought.Kind, sought.Key(), err)
	}
	return found, nil
}

// Similar lists a few objects of any kind whose names are near the one sought,
// those of its own kind first.
func (r *Reader) Similar(ctx context.Context, window Window, sought Sought) ([]schema.Ref, error) {
	type row struct {
		Kind      string `ch:"its_kind"`
		Namespace string `ch:"space"`
		Name      string `ch:"its_name"`
	}
	const kinds = "['Pod', 'Node', 'Service', 'HorizontalPodAutoscaler', 'Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob']"
	query := fmt.Sprintf(`
		SELECT seen.1 AS its_kind, seen.2 AS space, seen.3 AS its_name
		FROM (
		    SELECT DISTINCT arrayJoin([(toString(object_kind), namespace, name), (toString(related_kind), related_namespace, related_name), ('Node', '', node)]) AS seen
		    FROM fact_copies_in(kinds = {kinds:Array(String)}, %[1]s)
		    UNION DISTINCT
		    SELECT DISTINCT (toString(kind), namespace, name) FROM object_copies_in(kinds = %[2]s, %[1]s))
		WHERE has(%[2]s, its_kind) AND its_name != ''
		  AND if(its_kind = {kind:String}, position(its_name, {name:String}) > 0 OR editDistance(its_name, {name:String}) <= 1 + length({name:String}) / 3, its_name = {name:String})
		ORDER BY editDistance(its_name, {name:String}), its_kind != {kind:String}, its_kind, its_name, space DESC
		LIMIT 5`, WindowCall, kinds)
	rows, err := Select[row](ctx, r, query, window.Args(
		clickhouse.Named("kind", sought.Kind), clickhouse.Named("name", sought.Name), clickhouse.Named("kinds", texts(sought.Kinds)),
	)...)
	if err != nil {
		return nil, fmt.Errorf("look for names like %s: %w", sought.Name, err)
	}
	refs := make([]schema.Ref, len(rows))
	for i, found := range rows {
		refs[i] = schema.Ref{Kind: found.Kind, Namespace: found.Namespace, Name: found.Name}
	}
	return refs, nil
}

// StoryFacts reads the facts of the given kinds that are about a node, that
// bind a pod to one, or whose object's name has the prefix.
func (r *Reader) StoryFacts(ctx context.Context, window Window, kinds []schema.FactKind, prefix string) ([]schema.Fact, error) {
	query := fmt.Sprintf(`SELECT * EXCEPT cite FROM facts_in(kinds = {kinds:Array(String)}, %s)
		WHERE node != '' OR kind = 'job-created' OR startsWith(name, {prefix:String})
		ORDER BY time, kind, namespace, name, node, origin, text`, WindowCall)
	facts, err := r.SelectFacts(ctx, query, window.Args(clickhouse.Named("kinds", texts(kinds)), clickhouse.Named("prefix", prefix))...)
	if err != nil {
		return nil, fmt.Errorf("read the facts of a story: %w", err)
	}
	return facts, nil
}
