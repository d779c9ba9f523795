-- Input that could not be read. Its text is not kept.
SELECT concat(inputs.name, ':', toString(line)) AS origin, reason
FROM reject_rows FINAL
JOIN inputs ON inputs.id = reject_rows.input
