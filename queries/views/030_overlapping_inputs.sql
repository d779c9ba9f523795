-- The inputs that may hold copies of another's records: the same source over the same time.
-- Two streams do not count, and a log of unknown source may be a copy of any other.
SELECT DISTINCT id
FROM (
    SELECT id, stream, span_from, span_to,
           maxOrNullIf(span_to, NOT stream) OVER earlier AS file_before, maxOrNull(span_to) OVER earlier AS any_before,
           minOrNullIf(span_from, NOT stream) OVER later AS file_after, minOrNull(span_from) OVER later AS any_after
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
WHERE if(stream, file_before, any_before) >= span_from OR if(stream, file_after, any_after) <= span_to
