-- The namespace of each pod that a removal or a blocker names without one, if the last 30 days show only one.
WITH (
    SELECT groupUniqArrayArray(arrayFilter(word -> word != '' AND word NOT LIKE '%/%', arrayPushBack(names, name)))
    FROM fact_copies_in(kinds = ['node-removal', 'removal-blocked'], cluster = {cluster:String}, since = {since:DateTime64(9)}, until = {until:DateTime64(9)})
) AS bare
SELECT cluster, if(listed = '', seen.name, splitByChar('/', listed)[-1]) AS pod,
       max(if(listed = '', namespace, splitByChar('/', listed)[-2]) AS home) AS known_namespace
FROM fact_copies_in(kinds = ['eviction', 'preemption', 'pod-created', 'pod-scheduled', 'node-removal'], cluster = {cluster:String},
                    since = {since:DateTime64(9)} - INTERVAL 30 DAY, until = {until:DateTime64(9)}) AS seen
LEFT ARRAY JOIN names AS listed
WHERE notEmpty(bare) AND (seen.name IN (SELECT arrayJoin(bare)) OR notEmpty(names)) AND home != ''
GROUP BY cluster, pod
HAVING min(home) = known_namespace
