package store

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/queries"
)

// Alert is one state of a problem, as one consumer would tell one destination.
type Alert struct {
	Incident, State, Destination, Sender string
}

type alertRow struct {
	Alert
	sent bool
}

var alertTable = newTable("alert_rows",
	text("id", func(a *alertRow) string { return a.Incident }),
	text("state", func(a *alertRow) string { return a.State }),
	text("destination", func(a *alertRow) string { return a.Destination }),
	text("sender", func(a *alertRow) string { return a.Sender }),
	value("sent", func(a *alertRow) bool { return a.sent }),
)

// AlertStatus is what all consumers have done about an alert.
type AlertStatus struct {
	Sent bool `ch:"done"`
	// Holder is the sender of the oldest claim that has not run out, if any.
	Holder string `ch:"holder"`
}

// AlertStatus looks up an alert, whose claims each hold for the length of lease.
func (s *Store) AlertStatus(ctx context.Context, alert Alert, lease time.Duration) (AlertStatus, error) {
	rows, err := queries.Select[AlertStatus](ctx, s.reader, `
		SELECT countIf(sent) > 0 AS done, argMinIf(sender, (saved_at, sender), saved_at > now64(9) - toIntervalMillisecond({lease:Int64})) AS holder
		FROM alert_rows WHERE id = {id:String} AND state = {state:String} AND destination = {destination:String}`,
		clickhouse.Named("id", alert.Incident), clickhouse.Named("state", alert.State),
		clickhouse.Named("destination", alert.Destination), clickhouse.Named("lease", lease.Milliseconds()))
	if err != nil {
		return AlertStatus{}, fmt.Errorf("read alerts: %w", err)
	}
	return rows[0], nil
}

// ClaimAlerts records that the alerts' senders mean to send them.
func (s *Store) ClaimAlerts(ctx context.Context, alerts []Alert) error {
	rows := make([]alertRow, len(alerts))
	for i, alert := range alerts {
		rows[i].Alert = alert
	}
	return alertTable.write(ctx, s, rows)
}

// FinishAlert records that the alert was sent.
func (s *Store) FinishAlert(ctx context.Context, alert Alert) error {
	return alertTable.write(ctx, s, []alertRow{{Alert: alert, sent: true}})
}
