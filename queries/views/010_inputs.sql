-- The committed inputs: the latest reading of each content.
--
--   name   what origins cite: the shortest ending of the path that no other path has
SELECT id, digest, path, stream, partial, bytes, imported_at, assumptions, tallies, rejected,
       if(stream, path, argMin(ending, (shared AND ending != path, length(ending)))) AS name
FROM (
    SELECT *, ending, min(path) OVER (PARTITION BY ending) != max(path) OVER (PARTITION BY ending) AS shared
    FROM (
        SELECT * FROM input_rows FINAL
        ORDER BY max(imported_at) OVER (PARTITION BY id) DESC, path
        LIMIT 1 BY digest
    )
    ARRAY JOIN arrayMap(i -> arrayStringConcat(arraySlice(splitByChar('/', path), i), '/'), range(1, countSubstrings(path, '/') + 2)) AS ending
)
GROUP BY ALL
