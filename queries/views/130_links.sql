-- The steps of each incident's chain. Within an episode each step follows from the one before.
WITH JSONExtract(report, 'chain', 'Array(Tuple(episode Int64, time String, what String, basis String, evidence Array(Tuple(origin String))))') AS chain
SELECT id AS incident_id, cluster, step, link.episode AS episode,
       parseDateTime64BestEffortOrNull(link.time, 9, 'UTC') AS time,
       link.what AS what,
       link.basis AS basis,
       arrayMap(cite -> cite.origin, link.evidence) AS evidence
FROM incidents
ARRAY JOIN chain AS link, arrayEnumerate(chain) AS step
