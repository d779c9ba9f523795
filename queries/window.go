package queries

import (
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// AllClusters selects every cluster. The empty name is that of the records
// which belong to no named one.
const AllClusters = "*"

// WindowCall is the arguments that pass a query's window on to a view.
const WindowCall = "cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)}"

// The ends of the time that the store can hold.
var (
	Epoch     = time.Unix(0, 0).UTC()
	EndOfTime = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Window selects rows by cluster and time. A zero time leaves that end open,
// and only an open start includes undated rows.
type Window struct {
	Cluster      string
	Since, Until time.Time
}

// Everything is the window that holds the whole store.
var Everything = Window{Cluster: AllClusters}

// Widen moves the window's ends outwards.
func (w Window) Widen(before, after time.Duration) Window {
	if !w.Since.IsZero() {
		w.Since = w.Since.Add(-before)
	}
	if !w.Until.IsZero() {
		w.Until = w.Until.Add(after)
	}
	return w
}

// IsOpen reports whether the window holds every time.
func (w Window) IsOpen() bool { return w.Since.IsZero() && w.Until.IsZero() }

// Holds reports whether a time is in the window.
func (w Window) Holds(t time.Time) bool {
	return !t.Before(w.Since) && (w.Until.IsZero() || !t.After(w.Until))
}

// Within removes, in place, the actions that a window does not hold.
func Within[T any, Row ActionRow[T]](w Window, actions []T) []T {
	return slices.DeleteFunc(actions, func(action T) bool { return !w.Holds(Row(&action).Base().Time) })
}

// Args gives the parameters cluster, since and until, and then more.
func (w Window) Args(more ...any) []any {
	return append([]any{
		clickhouse.Named("cluster", w.Cluster),
		clickhouse.Named("since", timeText(w.Since)),
		clickhouse.Named("until", timeText(w.end())),
	}, more...)
}

func (w Window) end() time.Time {
	if w.Until.IsZero() {
		return EndOfTime
	}
	return w.Until
}

// Storable gives the nearest time that the store can hold; for the zero time, the epoch.
func Storable(t time.Time) time.Time {
	switch {
	case t.Before(Epoch):
		return Epoch
	case t.After(EndOfTime):
		return EndOfTime
	}
	return t
}

// timeText relies on the store's sessions running in UTC.
func timeText(t time.Time) string {
	return Storable(t).UTC().Format("2006-01-02 15:04:05.000000000")
}
