package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"backwake/queries"
	"backwake/schema"
)

// maxAreas bounds the windows of one cluster in a pass. A listing of old objects
// touches many days, which cost less together than apart.
const maxAreas = 4

// changes is what has been stored since the last pass.
type changes map[queries.Arrival]struct{}

func (c changes) add(cluster, kind string, at time.Time) {
	arrival := queries.Arrival{Cluster: cluster, Kind: kind, Hour: at.Truncate(time.Hour).UTC()}
	if _, known := c[arrival]; !known {
		// The row's strings would keep its whole message in memory.
		arrival.Cluster, arrival.Kind = strings.Clone(cluster), strings.Clone(kind)
		c[arrival] = struct{}{}
	}
}

func (c changes) addRows(rows *schema.Batch) {
	for i := range rows.Facts {
		c.add(rows.Facts[i].Cluster, string(rows.Facts[i].Kind), rows.Facts[i].Time)
	}
	for i := range rows.Objects {
		c.add(rows.Objects[i].Cluster, rows.Objects[i].Ref.Kind, rows.Objects[i].Time)
	}
}

// area is a window that has changed, and the kinds of fact and object that did.
type area struct {
	queries.Window
	kinds map[string]bool
}

// areas gives the windows around the changes, in order of cluster and time.
func (c changes) areas(lookback time.Duration) []area {
	arrivals := slices.Collect(maps.Keys(c))
	// A record that names no cluster may belong to any.
	if slices.ContainsFunc(arrivals, func(a queries.Arrival) bool { return a.Cluster == "" }) {
		for i := range arrivals {
			arrivals[i].Cluster = queries.AllClusters
		}
	}
	slices.SortFunc(arrivals, func(a, b queries.Arrival) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), b.Hour.Compare(a.Hour))
	})
	var areas []area
	counts := map[string]int{}
	for _, arrival := range arrivals { // the newest first
		around := queries.Window{Cluster: arrival.Cluster, Since: arrival.Hour.Add(-lookback), Until: arrival.Hour.Add(time.Hour + lookback)}
		if arrival.Hour.IsZero() {
			around.Since, around.Until = time.Time{}, queries.Epoch
		}
		count := counts[arrival.Cluster]
		if count == 0 || count < maxAreas && around.Until.Before(areas[len(areas)-1].Since) {
			areas = append(areas, area{around, map[string]bool{}})
			counts[arrival.Cluster]++
		}
		last := &areas[len(areas)-1]
		last.Since, last.kinds[arrival.Kind] = around.Since, true
	}
	slices.Reverse(areas)
	return areas
}
