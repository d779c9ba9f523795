package queries

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// FactFilter selects facts. Kinds is required; any other list, if it is not
// empty, narrows the result further.
type FactFilter struct {
	Kinds []schema.FactKind
	// Namespaces and Names are those of the fact's Object.
	Namespaces, Names []string
	// NamePrefixes finds the pods of an owner.
	NamePrefixes   []string
	Nodes, Reasons []string
	Outcomes       []schema.Outcome
	// Around holds the times wanted. A little more may be returned.
	Around []schema.Span
}

// Facts reads facts in order of time.
func (r *Reader) Facts(ctx context.Context, window Window, filter FactFilter) (facts []schema.Fact, err error) {
	facts = slices.Collect(r.StreamFacts(ctx, window, filter, &err))
	return facts, err
}

// errEnough ends a read whose caller wants no more rows.
var errEnough = errors.New("no more rows are wanted")

// StreamFacts is Facts for more than should be held at once. They are read as they
// are ranged over, and an error ends them and is left in failure.
func (r *Reader) StreamFacts(ctx context.Context, window Window, filter FactFilter, failure *error) iter.Seq[schema.Fact] {
	var where conditions
	where.among("namespace", filter.Namespaces)
	where.among("name", filter.Names)
	where.among("node", filter.Nodes)
	where.among("reason", filter.Reasons)
	where.among("outcome", texts(filter.Outcomes))
	where.namedLike(filter.NamePrefixes)
	window = where.around(window, filter.Around)
	where.args = append(where.args, clickhouse.Named("kinds", texts(filter.Kinds)))
	query := fmt.Sprintf(`SELECT * EXCEPT cite FROM facts_in(kinds = {kinds:Array(String)}, %s) WHERE %s
		ORDER BY time, cluster, kind, namespace, name, node, group_name, text, identity(tuple(* EXCEPT (origin, cite)))`, WindowCall, &where)
	return func(yield func(schema.Fact) bool) {
		query, parts, err := query, []Window{window}, error(nil)
		if !r.isShort(window) {
			query += inSmallBlocks
			parts, err = r.slicesOf(ctx, texts(filter.Kinds), window, sliceFacts)
		}
		for i := 0; i < len(parts) && err == nil; i++ {
			err = Each(ctx, r, func(row factRow) error {
				if !yield(row.fact()) {
					return errEnough
				}
				return nil
			}, query, parts[i].Args(where.args...)...)
		}
		if err != nil && !errors.Is(err, errEnough) {
			*failure = fmt.Errorf("read facts: %w", err)
		}
	}
}

// HasFacts reports whether the window holds a fact of any of the kinds.
func (r *Reader) HasFacts(ctx context.Context, window Window, kinds ...schema.FactKind) (bool, error) {
	query := "SELECT kind FROM fact_copies_in(kinds = {kinds:Array(String)}, " + WindowCall + ") LIMIT 1"
	found, err := remembered(r, fmt.Sprint("any of ", kinds), window, func() ([]schema.Fact, error) {
		return r.SelectFacts(ctx, query, window.Args(clickhouse.Named("kinds", texts(kinds)))...)
	})
	if err != nil {
		return false, fmt.Errorf("look for %s facts: %w", kinds, err)
	}
	return len(found) > 0, nil
}

// SelectFacts reads the rows of a query over facts_in.
func (r *Reader) SelectFacts(ctx context.Context, query string, args ...any) ([]schema.Fact, error) {
	var facts []schema.Fact
	err := Each(ctx, r, func(row factRow) error {
		facts = append(facts, row.fact())
		return nil
	}, query, args...)
	return facts, err
}

const indexedPrefixes = 16

// namedLike requires a name that starts with one of the prefixes, unless there are none.
func (c *conditions) namedLike(prefixes []string) {
	if len(prefixes) == 0 {
		return
	}
	// The index can find a few.
	if len(prefixes) <= indexedPrefixes {
		either := conditions{args: c.args}
		for _, prefix := range prefixes {
			either.add("startsWith(name, %s)", "String", prefix)
		}
		c.clauses, c.args = append(c.clauses, "("+strings.Join(either.clauses, " OR ")+")"), either.args
		return
	}
	// A set look-up for each length is linear, however many prefixes there are.
	seen := map[int]bool{}
	var lengths []int
	for _, prefix := range prefixes {
		if !seen[len(prefix)] {
			seen[len(prefix)] = true
			lengths = append(lengths, len(prefix))
		}
	}
	c.args = append(c.args, clickhouse.Named("lengths", lengths))
	c.add("arrayExists(n -> substring(name, 1, n) IN %s, {lengths:Array(UInt32)})", "Array(String)", prefixes)
}

// sightingRow is the columns that facts and objects share.
type sightingRow struct {
	Cluster string        `ch:"cluster"`
	Time    time.Time     `ch:"time"`
	Slack   time.Duration `ch:"slack"`
	Source  schema.Source `ch:"source"`
	Format  schema.Format `ch:"format"`
	Emitter string        `ch:"emitter"`
	Origin  string        `ch:"origin"`
}

func (s sightingRow) sighting() schema.Sighting {
	return schema.Sighting{
		Cluster: s.Cluster, Time: s.Time, Slack: s.Slack,
		Source: s.Source, Format: s.Format, Emitter: s.Emitter, Origin: s.Origin,
	}
}

type factRow struct {
	sightingRow
	Kind             schema.FactKind `ch:"kind"`
	ObjectKind       string          `ch:"object_kind"`
	Namespace        string          `ch:"namespace"`
	Name             string          `ch:"name"`
	UID              string          `ch:"uid"`
	RelatedKind      string          `ch:"related_kind"`
	RelatedNamespace string          `ch:"related_namespace"`
	RelatedName      string          `ch:"related_name"`
	RelatedUID       string          `ch:"related_uid"`
	Node             string          `ch:"node"`
	Group            string          `ch:"group_name"`
	Actor            string          `ch:"actor"`
	Reason           string          `ch:"reason"`
	Outcome          schema.Outcome  `ch:"outcome"`
	From             *int32          `ch:"from_size"`
	To               *int32          `ch:"to_size"`
	Max              *int32          `ch:"max_size"`
	Names            []string        `ch:"names"`
	Key              string          `ch:"key"`
	Detail           string          `ch:"detail"`
	Text             string          `ch:"text"`
}

func (f factRow) fact() schema.Fact {
	return schema.Fact{
		Sighting: f.sighting(), Kind: f.Kind,
		Object:  schema.Ref{Kind: f.ObjectKind, Namespace: f.Namespace, Name: f.Name, UID: f.UID},
		Related: schema.Ref{Kind: f.RelatedKind, Namespace: f.RelatedNamespace, Name: f.RelatedName, UID: f.RelatedUID},
		Node:    f.Node, Group: f.Group, Actor: f.Actor, Reason: f.Reason, Outcome: f.Outcome,
		From: f.From, To: f.To, Max: f.Max, Names: f.Names, Key: f.Key, Detail: f.Detail, Text: f.Text,
	}
}
