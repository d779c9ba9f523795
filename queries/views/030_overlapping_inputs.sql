-- The inputs that may hold copies of another's records: the same source over the same time.
-- Two streams do not count, and a log of unknown source may be a copy of any other.
-- An input has no copy between own_after and own_before, which are in nanoseconds.
SELECT id, ifNull(toUnixTimestamp64Nano(max(others_until)), -1) AS own_after, ifNull(toUnixTimestamp64Nano(min(others_from)), toInt64(9223372036854775807)) AS own_before
FROM (
    SELECT id, span_from, span_to,
           if(stream, maxOrNullIf(span_to, NOT stream) OVER earlier, maxOrNull(span_to) OVER earlier) AS others_until,
           if(stream, minOrNullIf(span_from, NOT stream) OVER later, minOrNull(span_from) OVER later) AS others_from
    FROM (
        SELECT id, stream, family,
               if(stream OR sum(tally.undated) > 0, toDateTime64(0, 9, 'UTC'), min(tally.from)) AS span_from,
               if(stream, toDateTime64('2262-01-01', 9, 'UTC'), max(tally.to)) AS span_to
        FROM (SELECT *, groupUniqArrayArray(tallies.source) OVER () AS every_source FROM input_rows FINAL)
        ARRAY JOIN tallies AS tally
        ARRAY JOIN if(tally.source = 'log', arrayFilter(s -> s NOT IN ('events', 'audit', 'objects', 'unrecognized'), every_source), [tally.source]) AS family
        GROUP BY id, stream, family
    )
    WINDOW earlier AS (PARTITION BY family ORDER BY span_from, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
           later AS (PARTITION BY family ORDER BY span_from DESC, id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
GROUP BY id
HAVING max(others_until >= span_from OR others_from <= span_to)
