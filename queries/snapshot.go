package queries

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/sync/errgroup"

	"backwake/schema"
)

// The base views look up the committed inputs with these subqueries. A snapshot
// answers them once, and passes the answers instead.
const (
	indexSubquery = "(SELECT (ids, names, sole_cluster, notEmpty(restated)) FROM input_index)"

	// This list stands apart, since a scalar of over 1 MB is no constant, and IN searches it for each row.
	restatedSubquery = "(SELECT arrayJoin((SELECT restated FROM input_index)))"

	// maxPinned is where planning the lists costs more than the subquery.
	maxPinned = 2000
)

// pinned puts parameters in place of the subqueries, and of the members of `known`, the first's result.
var pinned = strings.NewReplacer(
	indexSubquery, "NULL",
	"known.1", "{known_ids:Array(UInt64)}",
	"known.2", "{known_names:Array(String)}",
	"known.3", "{known_sole:String}",
	"known.4", "notEmpty({known_restated:Array(UInt64)})",
	restatedSubquery, "{known_restated:Array(UInt64)}",
)

type inputIndex struct {
	IDs         []uint64 `ch:"ids"`
	Names       []string `ch:"names"`
	SoleCluster string   `ch:"sole_cluster"`
	Restated    []uint64 `ch:"restated"`
}

// heldInput is a committed input. One that overlaps may have copies in others.
type heldInput struct {
	ID          uint64         `ch:"id"`
	Stream      bool           `ch:"stream"`
	Partial     bool           `ch:"partial"`
	Overlaps    bool           `ch:"overlaps"`
	Assumptions []string       `ch:"assumptions"`
	Tallies     []schema.Tally `ch:"tallies"`
}

type snapshot struct {
	index  inputIndex
	inputs []heldInput
	reads  sync.Map // readKey to func() ([]T, error)
}

type readKey struct {
	view   string
	window Window
	row    reflect.Type
}

// Snapshot gives a reader for one report. It looks up the inputs once, and
// reads each action view once for a window, however many correlators ask.
func (r *Reader) Snapshot(ctx context.Context) (*Reader, error) {
	if r.snapshot != nil {
		return r, nil
	}
	var index []inputIndex
	var inputs []heldInput
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { index, err = Select[inputIndex](ctx, r, "SELECT * FROM input_index"); return err })
	group.Go(func() (err error) {
		inputs, err = Select[heldInput](ctx, r, "SELECT id, stream, partial, toBool(id IN (SELECT id FROM overlapping_inputs)) AS overlaps, assumptions, tallies FROM inputs")
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("read inputs: %w", err)
	}
	return &Reader{conn: r.conn, idleCores: r.idleCores, snapshot: &snapshot{index: index[0], inputs: inputs}}, nil
}

func (s *snapshot) pin(query string, args []any) (string, []any) {
	if s == nil || len(s.index.IDs)+len(s.index.Restated) > maxPinned || !strings.Contains(query, indexSubquery) {
		return query, args
	}
	return pinned.Replace(query), append(slices.Clip(args),
		clickhouse.Named("known_ids", s.index.IDs),
		clickhouse.Named("known_names", s.index.Names),
		clickhouse.Named("known_sole", s.index.SoleCluster),
		clickhouse.Named("known_restated", s.index.Restated))
}

// remembered calls read, unless the reader's snapshot has the result.
func remembered[T any](r *Reader, view string, window Window, read func() ([]T, error)) ([]T, error) {
	if r.snapshot == nil {
		return read()
	}
	once, _ := r.snapshot.reads.LoadOrStore(readKey{view, window, reflect.TypeFor[T]()}, sync.OnceValues(read))
	return once.(func() ([]T, error))()
}
