SELECT * FROM (
    SELECT concat(cluster, ' ', source) AS part, count() AS rows, sum(length(message)) AS bytes, sum(CRC32(concat(ifNull(toString(time), ''), origin, message))) AS sum
    FROM records GROUP BY part
    UNION ALL
    SELECT 'rejects', count(), sum(length(reason)), sum(CRC32(origin)) FROM rejects
    UNION ALL
    SELECT 'incidents', count(), sum(length(subject)), sum(CRC32(id)) FROM incidents
)
ORDER BY part
