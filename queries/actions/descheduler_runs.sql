-- One row per run of the descheduler. No release marks a run's start reliably, so each pod's log is split at
-- the opening and closing lines that it has, and at gaps of 30 s. Where there is no log, evictions that Events
-- or the audit log tell of are split at the same gaps.
--
--   end       the time of its last record
--   evicted   the run's own total, else the evictions that were seen; 0 in a dry run
--   dry_run   its evictions were only simulated
SELECT cluster, start.1 AS time, start.2 AS slack, end,
       multiIf(dry_run, 0, total IS NOT NULL, total, seen > 0, toInt32(seen), NULL) AS evicted, dry_run,
       CAST(arrayMap(c -> c.3, cites), 'Array(Tuple(origin String, text String))') AS cited
FROM (
    SELECT *, maxIf(run_late, logged) OVER (PARTITION BY cluster ORDER BY if(logged, run_early, run_late + 2)) >= run_early - 2 AS within_log
    FROM (
        SELECT cluster, logged, argMin((time, slack), late) AS start, argMax(time, (early, slack)) AS end, min(early) AS run_early, max(late) AS run_late,
               max(to_size) AS total,
               -- Before 0.18 a line has no namespace, and its echo has.
               greatest(uniqExactIf((namespace, name), outcome = 'succeeded' AND namespace != ''), uniqExactIf(name, outcome = 'succeeded')) AS seen,
               toBool(countIf(outcome = 'dry-run') > 0) AS dry_run, groupArraySorted(20)((NOT closes, time, cite)) AS cites
        FROM (
            SELECT *, countIf(starts) OVER (PARTITION BY cluster, logged, writer ORDER BY late, closes, cite) AS run
            FROM (
                SELECT *, format = 'log' AS logged, if(logged, emitter, '') AS writer,
                       to_size IS NOT NULL AS closes, reason = 'opens' AS opens,
                       toFloat64(time) AS early, early + slack / 1e9 AS late, early - max(late) OVER before AS gap,
                       maxIf(late, opens) OVER before AS opened, maxIf(late, closes) OVER before AS closed,
                       -- The echo of an Event may trail the closing line.
                       multiIf(opens, gap > 30 OR greatest(opened, closed) > 0 AND early > opened + 0.1,
                               opened > closed, gap > 600,
                               anyLast(closes) OVER before, gap > 2,
                               gap > 30) AS starts
                FROM facts_in(kinds = ['descheduler-run', 'eviction'], cluster = {cluster:String}, since = {since:DateTime64(9)} - INTERVAL 1 HOUR, until = {until:DateTime64(9)} + INTERVAL 1 HOUR)
                WHERE kind = 'descheduler-run' OR actor = 'descheduler'
                WINDOW before AS (PARTITION BY cluster, logged, writer ORDER BY late, closes, cite ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
            )
        )
        GROUP BY cluster, logged, writer, run
    )
)
WHERE (logged OR NOT within_log) AND time BETWEEN {since:DateTime64(9)} AND {until:DateTime64(9)}
