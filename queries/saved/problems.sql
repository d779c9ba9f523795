-- The problems, with their causes
-- An incident is listed if any of it falls in the window.
SELECT id, kind, cluster, subject, start, end, cause_type AS cause, cause_name, confidence
FROM incidents
WHERE severity = 'problem'
  AND ({cluster:String} = '*' OR cluster = {cluster:String})
  AND coalesce(end, {since:DateTime64(9)}) >= {since:DateTime64(9)} AND coalesce(start, {until:DateTime64(9)}) <= {until:DateTime64(9)}
ORDER BY start, id
