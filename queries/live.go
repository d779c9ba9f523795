package queries

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Arrival is a kind of fact or object that was stored for one hour of a cluster.
type Arrival struct {
	Cluster string `ch:"cluster"`
	Kind    string `ch:"kind"`
	// Hour is zero for undated rows.
	Hour time.Time `ch:"hour"`
}

// LastArrivals lists what was stored in the span of time before the last fact was.
func (r *Reader) LastArrivals(ctx context.Context, span time.Duration) ([]Arrival, error) {
	arrivals, err := Select[Arrival](ctx, r, `
		WITH (SELECT max(ingested_at) FROM fact_rows) AS last
		SELECT DISTINCT cluster, kind, toDateTime64(toStartOfHour(time), 9, 'UTC') AS hour FROM (
		    SELECT cluster, kind, time FROM fact_rows WHERE ingested_at + {span:Int64} >= last
		    UNION ALL
		    SELECT cluster, kind, time FROM object_rows WHERE ingested_at + {span:Int64} >= last)`,
		clickhouse.Named("span", int64(span.Seconds())))
	if err != nil {
		return nil, fmt.Errorf("read the last arrivals: %w", err)
	}
	return arrivals, nil
}

// IncidentSpan is when a cached incident began and ended; zero if it is undated.
type IncidentSpan struct {
	ID    string    `ch:"id"`
	Start time.Time `ch:"start"`
	End   time.Time `ch:"end"`
}

// IncidentSpans looks incidents up in the cache.
func (r *Reader) IncidentSpans(ctx context.Context, ids []string) ([]IncidentSpan, error) {
	spans, err := Select[IncidentSpan](ctx, r, `
		SELECT id, parseDateTime64BestEffortOrNull(JSONExtractString(body, 'start'), 9, 'UTC') AS start,
		       parseDateTime64BestEffortOrNull(JSONExtractString(body, 'end'), 9, 'UTC') AS end
		FROM incident_rows FINAL WHERE id IN {ids:Array(String)} AND NOT withdrawn`, clickhouse.Named("ids", ids))
	if err != nil {
		return nil, fmt.Errorf("read incidents: %w", err)
	}
	return spans, nil
}
