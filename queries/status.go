package queries

import (
	"context"
	"time"

	"backwake/schema"
)

// Gap is a stretch in which a log has no records.
type Gap struct {
	Cluster string        `ch:"cluster"`
	Source  schema.Source `ch:"source"`
	// From and To are the times of the records on either side.
	From time.Time `ch:"from"`
	To   time.Time `ch:"to"`
}

// Gaps finds where a log falls silent for ten minutes, and for three times as
// long as it usually does. Events and cloud records are too sparse to tell.
func (r *Reader) Gaps(ctx context.Context, window Window) ([]Gap, error) {
	const query = `
		SELECT cluster, source, before AS "from", first AS "to"
		FROM (
			SELECT *, dateDiff('second', before, first) AS silence,
			       quantileExactLowIf(0.75)(silence, before IS NOT NULL) OVER (PARTITION BY cluster, source) AS usual
			FROM (
				SELECT *, lagInFrame(toNullable(last)) OVER (PARTITION BY cluster, source ORDER BY first) AS before
				FROM (
					SELECT cluster, source, min(time) AS first, max(time) AS last
					FROM records_in(` + WindowCall + `)
					WHERE format IN ('log', 'audit') AND time > toDateTime64(0, 9, 'UTC')
					GROUP BY cluster, source, toStartOfMinute(time)
				)
			)
		)
		WHERE silence >= greatest(600, 3 * usual)
		ORDER BY cluster, source, first`
	return Select[Gap](ctx, r, query, window.Args()...)
}

// RejectCount is the input that was rejected for one reason.
type RejectCount struct {
	Reason string `ch:"reason"`
	Count  uint64 `ch:"count"`
	// Origin is that of one of them.
	Origin string `ch:"first_origin"`
}

// RejectCounts counts the rejects by reason, the most frequent first.
func (r *Reader) RejectCounts(ctx context.Context) ([]RejectCount, error) {
	return Select[RejectCount](ctx, r, `
		SELECT reason, count() AS count, argMin(origin, (length(origin), origin)) AS first_origin
		FROM rejects GROUP BY reason ORDER BY count DESC, reason`)
}
