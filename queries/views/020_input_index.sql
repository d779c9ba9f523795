-- One row that the other views read as a constant.
--
--   ids, names     the committed inputs, for transform(); the dummy first entry keeps them from being empty
--   sole_cluster   the only named cluster, which records without one join; else empty
SELECT arrayPushFront(groupArray(id), toUInt64(0)) AS ids,
       arrayPushFront(groupArray(name), '') AS names,
       if(length(arrayFilter(c -> c != '', groupUniqArrayArray(tallies.cluster)) AS named) = 1, named[1], '') AS sole_cluster
FROM inputs
