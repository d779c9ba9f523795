-- The pods that an autoscaler listed as pending in one loop.
SELECT cluster, actor, max(time) AS listed_at,
       arraySort(groupUniqArray(if(namespace = '', name, concat(namespace, '/', name)))) AS pods,
       groupArraySorted(3)((time, cite)) AS cites
FROM (
    SELECT *, maxIf(time, starts) OVER (PARTITION BY cluster, actor ORDER BY time) AS loop
    FROM (
        SELECT cluster, actor, time, namespace, name, cite,
               toFloat64(time) - toFloat64(lagInFrame(time) OVER (PARTITION BY cluster, actor ORDER BY time)) > 0.5 AS starts
        FROM facts_in(kinds = ['pod-pending'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
        WHERE actor IN ('cluster-autoscaler', 'karpenter')
    )
)
GROUP BY cluster, actor, loop
