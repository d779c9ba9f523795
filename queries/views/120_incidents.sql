-- What the correlators found in the whole history. `report` holds the incident as in the JSON report.
-- It does without FINAL, which holds a block of bodies from every part at once.
WITH JSONExtract(body, 'Tuple(severity String, subject String, start String, end String, summary String,
                              cause Tuple(type String, name String, confidence String))') AS head
SELECT id, kind, head.severity AS severity, cluster, head.subject AS subject,
       parseDateTime64BestEffortOrNull(head.start, 9, 'UTC') AS start,
       parseDateTime64BestEffortOrNull(head.end, 9, 'UTC') AS end,
       head.summary AS summary,
       head.cause.type AS cause_type,
       nullIf(head.cause.name, '') AS cause_name,
       head.cause.confidence AS confidence,
       JSONExtractRaw(body, 'details') AS details,
       body AS report
FROM (
    SELECT id, kind, cluster, body, withdrawn FROM incident_rows
    WHERE (id, saved_at) GLOBAL NOT IN (SELECT id, saved_at FROM incident_rows QUALIFY saved_at < max(saved_at) OVER (PARTITION BY id))
    LIMIT 1 BY id
)
WHERE NOT withdrawn
