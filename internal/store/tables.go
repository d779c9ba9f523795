package store

import (
	"time"

	"backwake/parsers"
	"backwake/schema"
)

var recordTable = newTable("record_rows",
	text("cluster", func(r *schema.Record) string { return r.Cluster }),
	instant("time", func(r *schema.Record) time.Time { return r.Time }),
	value("input", func(r *schema.Record) uint64 { return uint64(r.Input) }),
	value("line", func(r *schema.Record) uint64 { return r.Line }),
	value("item", func(r *schema.Record) uint32 { return r.Item }),
	value("slack", func(r *schema.Record) int64 { return int64(r.Slack) }),
	text("source", func(r *schema.Record) string { return string(r.Source) }),
	text("format", func(r *schema.Record) string { return string(r.Format) }),
	text("level", func(r *schema.Record) string { return string(r.Level) }),
	text("caller", func(r *schema.Record) string { return r.Caller }),
	text("emitter", func(r *schema.Record) string { return r.Emitter }),
	long("message", func(r *schema.Record) string { return r.Message }),
)

var factTable = newTable("fact_rows", append(sightingColumns(func(f *schema.Fact) *schema.Sighting { return &f.Sighting }),
	text("kind", func(f *schema.Fact) string { return string(f.Kind) }),
	text("object_kind", func(f *schema.Fact) string { return f.Object.Kind }),
	text("namespace", func(f *schema.Fact) string { return f.Object.Namespace }),
	text("name", func(f *schema.Fact) string { return f.Object.Name }),
	text("uid", func(f *schema.Fact) string { return f.Object.UID }),
	text("related_kind", func(f *schema.Fact) string { return f.Related.Kind }),
	text("related_namespace", func(f *schema.Fact) string { return f.Related.Namespace }),
	text("related_name", func(f *schema.Fact) string { return f.Related.Name }),
	text("related_uid", func(f *schema.Fact) string { return f.Related.UID }),
	text("node", func(f *schema.Fact) string { return f.Node }),
	text("group_name", func(f *schema.Fact) string { return f.Group }),
	text("actor", func(f *schema.Fact) string { return f.Actor }),
	text("reason", func(f *schema.Fact) string { return f.Reason }),
	text("outcome", func(f *schema.Fact) string { return string(f.Outcome) }),
	value("from_size", func(f *schema.Fact) *int32 { return f.From }),
	value("to_size", func(f *schema.Fact) *int32 { return f.To }),
	value("max_size", func(f *schema.Fact) *int32 { return f.Max }),
	value("names", func(f *schema.Fact) []string { return f.Names }),
	text("key", func(f *schema.Fact) string { return f.Key }),
	text("detail", func(f *schema.Fact) string { return f.Detail }),
	text("text", func(f *schema.Fact) string { return f.Text }),
)...).inBlocksOf(1024)

var objectTable = newTable("object_rows", append(sightingColumns(func(o *schema.Object) *schema.Sighting { return &o.Sighting }),
	text("kind", func(o *schema.Object) string { return o.Ref.Kind }),
	text("namespace", func(o *schema.Object) string { return o.Ref.Namespace }),
	text("name", func(o *schema.Object) string { return o.Ref.Name }),
	text("uid", func(o *schema.Object) string { return o.Ref.UID }),
	text("owner_kind", func(o *schema.Object) string { return o.Owner.Kind }),
	text("owner_name", func(o *schema.Object) string { return o.Owner.Name }),
	text("owner_uid", func(o *schema.Object) string { return o.Owner.UID }),
	text("node", func(o *schema.Object) string { return o.Node }),
	text("change", func(o *schema.Object) string { return string(o.Change) }),
	text("subresource", func(o *schema.Object) string { return o.Subresource }),
	text("actor", func(o *schema.Object) string { return o.Actor }),
	text("user_agent", func(o *schema.Object) string { return o.UserAgent }),
	long("body", func(o *schema.Object) string { return o.Body }),
)...).inBlocksOf(768)

func sightingColumns[R any](of func(*R) *schema.Sighting) []column[R] {
	return []column[R]{
		text("cluster", func(r *R) string { return of(r).Cluster }),
		instant("time", func(r *R) time.Time { return of(r).Time }),
		value("input", func(r *R) uint64 { return uint64(of(r).Input) }),
		value("line", func(r *R) uint64 { return of(r).Line }),
		value("item", func(r *R) uint32 { return of(r).Item }),
		value("ordinal", func(r *R) uint32 { return of(r).Ordinal }),
		value("slack", func(r *R) int64 { return int64(of(r).Slack) }),
		text("source", func(r *R) string { return string(of(r).Source) }),
		text("format", func(r *R) string { return string(of(r).Format) }),
		text("emitter", func(r *R) string { return of(r).Emitter }),
		value("parser_version", func(*R) uint32 { return parsers.Version }),
	}
}

var rejectTable = newTable("reject_rows",
	value("input", func(r *schema.Reject) uint64 { return uint64(r.Input) }),
	value("line", func(r *schema.Reject) uint64 { return r.Line }),
	value("item", func(r *schema.Reject) uint32 { return r.Item }),
	text("reason", func(r *schema.Reject) string { return r.Reason }),
)

var inputTable = newTable("input_rows",
	value("id", func(i *schema.Input) uint64 { return uint64(i.ID) }),
	value("digest", func(i *schema.Input) uint64 { return i.Digest }),
	text("path", func(i *schema.Input) string { return i.Path }),
	value("stream", func(i *schema.Input) bool { return i.Stream }),
	value("partial", func(i *schema.Input) bool { return i.Partial }),
	value("bytes", func(i *schema.Input) uint64 { return i.Bytes }),
	instant("imported_at", func(i *schema.Input) time.Time { return i.ImportedAt }),
	value("assumptions", func(i *schema.Input) []string { return i.Assumptions }),
	value("tallies", tallyTuples),
	value("rejected", func(i *schema.Input) uint64 { return i.Rejected }),
)
