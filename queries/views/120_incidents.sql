-- What the correlators found in the whole history. `report` holds the incident as in the JSON report.
SELECT id, kind, JSONExtractString(body, 'severity') AS severity, cluster, JSONExtractString(body, 'subject') AS subject,
       parseDateTime64BestEffortOrNull(JSONExtractString(body, 'start'), 9, 'UTC') AS start,
       parseDateTime64BestEffortOrNull(JSONExtractString(body, 'end'), 9, 'UTC') AS end,
       JSONExtractString(body, 'summary') AS summary,
       JSONExtractString(body, 'cause', 'type') AS cause_type,
       nullIf(JSONExtractString(body, 'cause', 'name'), '') AS cause_name,
       JSONExtractString(body, 'cause', 'confidence') AS confidence,
       JSONExtractRaw(body, 'details') AS details,
       body AS report
FROM incident_rows FINAL
WHERE NOT withdrawn
