package monitor

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	registry *prometheus.Registry

	messages, bytes, records, rejects, lost prometheus.Counter
	partitions                              prometheus.Gauge
	lag, incidents                          *prometheus.GaugeVec
	alerts                                  *prometheus.CounterVec
	correlation                             prometheus.Histogram
}

func newMetrics() metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return metrics{
		registry: registry,
		messages: counter("backwake_messages_total", "Kafka messages stored, with those that came again."),
		bytes:    counter("backwake_message_bytes_total", "Bytes of the messages stored."),
		records:  counter("backwake_records_total", "Records stored."),
		rejects:  counter("backwake_rejects_total", "Records that could not be read."),
		lost:     counter("backwake_lost_messages_total", "Offsets that Kafka's retention deleted before they were read."),
		partitions: with.NewGauge(prometheus.GaugeOpts{
			Name: "backwake_assigned_partitions", Help: "Partitions that this consumer reads.",
		}),
		lag: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "backwake_consumer_lag", Help: "Offsets of a partition that are not stored yet, as of its last fetch.",
		}, []string{"topic", "partition"}),
		incidents: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "backwake_incidents", Help: "Incidents within the lookback of recent records.",
		}, []string{"kind", "severity"}),
		alerts: with.NewCounterVec(prometheus.CounterOpts{
			Name: "backwake_alerts_total", Help: "Attempts to tell of a new or changed problem.",
		}, []string{"destination", "outcome"}),
		correlation: with.NewHistogram(prometheus.HistogramOpts{
			Name: "backwake_correlation_duration_seconds", Help: "Time that a pass over the new records took.",
		}),
	}
}
