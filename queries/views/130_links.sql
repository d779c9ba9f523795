-- The steps of each incident's chain. Within an episode each step follows from the one before.
SELECT id AS incident_id, cluster, step, JSONExtractInt(link, 'episode') AS episode,
       parseDateTime64BestEffortOrNull(JSONExtractString(link, 'time'), 9, 'UTC') AS time,
       JSONExtractString(link, 'what') AS what,
       JSONExtractString(link, 'basis') AS basis,
       arrayMap(cite -> JSONExtractString(cite, 'origin'), JSONExtractArrayRaw(link, 'evidence')) AS evidence
FROM incidents
ARRAY JOIN JSONExtractArrayRaw(report, 'chain') AS link, arrayEnumerate(JSONExtractArrayRaw(report, 'chain')) AS step
