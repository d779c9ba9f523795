-- The HPAs that rescale most, and how often they turn round
--
--   namespace=*   only these namespaces
--   top=20        how many rows to give
WITH arrayFilter(change -> change != 0, arrayDifference(sizes)) AS changes
SELECT cluster, namespace, hpa, rescales,
       arrayCount(turn -> turn != 0, arrayDifference(arrayMap(change -> sign(change), changes))) AS reversals,
       arrayMin(sizes) AS smallest, arrayMax(sizes) AS largest, latest
FROM (
    SELECT cluster, namespace, hpa, count() AS rescales, max(time) AS latest,
           arrayFlatten(arrayMap(step -> step.2, arraySort(groupArray((time, [assumeNotNull(ifNull(from_size, to_size)), assumeNotNull(to_size)]))))) AS sizes
    FROM rescales_in(cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
    WHERE ifNull(namespace, '') LIKE {namespace:String} AND hpa != '' AND to_size IS NOT NULL
    GROUP BY cluster, namespace, hpa
)
ORDER BY rescales DESC, cluster, namespace, hpa
LIMIT {top:UInt32}
