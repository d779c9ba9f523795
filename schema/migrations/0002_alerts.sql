-- Which consumer is to tell a destination of each state of a problem, and whether it has.
CREATE TABLE IF NOT EXISTS alert_rows (
    id String,
    state String,
    destination String,
    sender String,
    sent Bool,
    saved_at DateTime64(9, 'UTC') DEFAULT now64(9)
) ENGINE = ReplacingMergeTree(saved_at)
ORDER BY (id, state, destination, sender, sent);
