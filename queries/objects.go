package queries

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/schema"
)

// ObjectFilter selects object sightings. Kinds is required; any other list, if
// it is not empty, narrows the result further.
type ObjectFilter struct {
	Kinds             []string
	Namespaces, Names []string
	// NamePrefixes finds the pods of an owner, with their patches, which name none.
	NamePrefixes []string
	Changes      []schema.Change
	// Around holds the times wanted. A little more may be returned.
	Around []schema.Span
}

// query gives the filter's SELECT, without an order, and its arguments.
func (f ObjectFilter) query(window Window) (string, []any) {
	var where conditions
	where.among("namespace", f.Namespaces)
	where.among("name", f.Names)
	where.among("change", texts(f.Changes))
	where.namedLike(f.NamePrefixes)
	window = where.around(window, f.Around)
	where.args = append(where.args, clickhouse.Named("kinds", f.Kinds))
	return fmt.Sprintf("SELECT * FROM objects_in(kinds = {kinds:Array(String)}, %s) WHERE %s", WindowCall, &where), window.Args(where.args...)
}

// Objects reads object sightings in order of time.
func (r *Reader) Objects(ctx context.Context, window Window, filter ObjectFilter) ([]schema.Object, error) {
	query, args := filter.query(window)
	objects, err := r.SelectObjects(ctx, query+" ORDER BY time, cluster, kind, namespace, name, change, subresource, actor, body", args...)
	if err != nil {
		return nil, fmt.Errorf("read objects: %w", err)
	}
	return objects, nil
}

// ObjectsByName is Objects for more than should be held at once. It gives use all the
// sightings of one name after another, in a list that is valid only during the call.
func (r *Reader) ObjectsByName(ctx context.Context, window Window, filter ObjectFilter, use func([]schema.Object)) error {
	var alike []schema.Object
	query, args := filter.query(window)
	err := r.byName(ctx, func(object schema.Object) {
		if ref := object.Ref; len(alike) > 0 && (ref.Name != alike[0].Ref.Name || ref.Namespace != alike[0].Ref.Namespace || ref.Kind != alike[0].Ref.Kind) {
			use(alike)
			alike = alike[:0]
		}
		alike = append(alike, object)
	}, query, args...)
	if err != nil {
		return fmt.Errorf("read objects: %w", err)
	}
	if len(alike) > 0 {
		use(alike)
	}
	return nil
}

// byName reads the rows of a query over objects_in, in order of kind, name and time.
func (r *Reader) byName(ctx context.Context, use func(schema.Object), query string, args ...any) error {
	return Each(ctx, r, func(row objectRow) error {
		use(row.object())
		return nil
	}, query+" ORDER BY kind, namespace, name, time"+inSmallBlocks, args...)
}

// SelectObjects reads the rows of a query over objects_in.
func (r *Reader) SelectObjects(ctx context.Context, query string, args ...any) ([]schema.Object, error) {
	var objects []schema.Object
	err := Each(ctx, r, func(row objectRow) error {
		objects = append(objects, row.object())
		return nil
	}, query, args...)
	return objects, err
}

type objectRow struct {
	sightingRow
	Kind        string        `ch:"kind"`
	Namespace   string        `ch:"namespace"`
	Name        string        `ch:"name"`
	UID         string        `ch:"uid"`
	OwnerKind   string        `ch:"owner_kind"`
	OwnerName   string        `ch:"owner_name"`
	OwnerUID    string        `ch:"owner_uid"`
	Node        string        `ch:"node"`
	Change      schema.Change `ch:"change"`
	Subresource string        `ch:"subresource"`
	Actor       string        `ch:"actor"`
	UserAgent   string        `ch:"user_agent"`
	Body        string        `ch:"body"`
}

func (o objectRow) object() schema.Object {
	object := schema.Object{
		Sighting: o.sighting(),
		Ref:      schema.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: o.UID},
		Node:     o.Node, Change: o.Change, Subresource: o.Subresource, Actor: o.Actor, UserAgent: o.UserAgent, Body: o.Body,
	}
	if o.OwnerName != "" {
		object.Owner = schema.Ref{Kind: o.OwnerKind, Namespace: o.Namespace, Name: o.OwnerName, UID: o.OwnerUID}
	}
	return object
}
