// Package monitor shows how a stream is doing: in Prometheus metrics, a health
// check and notices.
package monitor

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"backwake/ingest/kafka"
	"backwake/internal/analysis"
	"backwake/internal/report/inert"
	"backwake/schema"
)

const (
	// patience is how long a peer may keep the stream waiting before it is unhealthy.
	patience = 10 * time.Second
	// repeatInterval is how often the same notice is printed.
	repeatInterval = time.Minute
)

// Monitor observes a consumer and a watcher. It is safe for concurrent use.
type Monitor struct {
	metrics
	notices io.Writer

	mutex sync.Mutex
	// waitingSince has the peers that owe an answer.
	waitingSince map[kafka.Peer]time.Time
	printedAt    map[string]time.Time
	totals       Totals
}

// Totals counts what a stream has stored since it began.
type Totals struct{ Messages, Records, Rejects int }

// New returns a monitor that prints notices to a writer.
func New(notices io.Writer) *Monitor {
	m := &Monitor{metrics: newMetrics(), notices: notices, waitingSince: map[kafka.Peer]time.Time{}, printedAt: map[string]time.Time{}}
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "backwake_healthy", Help: "1 while /healthz passes."}, func() float64 {
		if m.trouble() != "" {
			return 0
		}
		return 1
	}))
	m.countIncidents(nil)
	return m
}

// Handler serves /metrics and /healthz.
func (m *Monitor) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if trouble := m.trouble(); trouble != "" {
			http.Error(w, trouble, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

func (m *Monitor) trouble() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, peer := range []kafka.Peer{kafka.Store, kafka.Broker} {
		if since, waiting := m.waitingSince[peer]; waiting && time.Since(since) > patience {
			return fmt.Sprintf("waiting for %s since %s", peer, since.UTC().Format(time.RFC3339))
		}
	}
	return ""
}

// Totals returns the counts so far.
func (m *Monitor) Totals() Totals {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.totals
}

// Waiting implements kafka.Observer.
func (m *Monitor) Waiting(on kafka.Peer) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, waiting := m.waitingSince[on]; !waiting {
		m.waitingSince[on] = time.Now()
	}
}

// Answered implements kafka.Observer.
func (m *Monitor) Answered(by kafka.Peer) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.waitingSince, by)
}

// Assigned implements kafka.Observer.
func (m *Monitor) Assigned(partitions []kafka.Partition) {
	m.lag.Reset()
	m.partitions.Set(float64(len(partitions)))
}

// Lag implements kafka.Observer.
func (m *Monitor) Lag(of kafka.Partition, offsets int64) {
	m.lag.WithLabelValues(of.Topic, strconv.Itoa(of.Number)).Set(float64(offsets))
}

// Stored implements kafka.Observer.
func (m *Monitor) Stored(progress kafka.Progress) {
	records, rejects := progress.Records, progress.Rejects
	m.messages.Add(float64(progress.Messages))
	m.bytes.Add(float64(progress.Bytes))
	m.records.Add(float64(records))
	m.rejects.Add(float64(rejects))
	m.lost.Add(float64(progress.Lost))
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.totals = Totals{m.totals.Messages + progress.Messages, m.totals.Records + records, m.totals.Rejects + rejects}
}

// Correlated implements live.Observer.
func (m *Monitor) Correlated(recent []schema.Incident, took time.Duration) {
	m.correlation.Observe(took.Seconds())
	m.countIncidents(recent)
}

func (m *Monitor) countIncidents(recent []schema.Incident) {
	for _, kind := range analysis.Kinds() {
		counts := map[schema.Severity]int{schema.SeverityProblem: 0, schema.SeverityInfo: 0}
		for _, incident := range recent {
			if incident.Kind == kind {
				counts[incident.Severity]++
			}
		}
		for severity, count := range counts {
			m.incidents.WithLabelValues(string(kind), string(severity)).Set(float64(count))
		}
	}
}

// Told implements live.Observer.
func (m *Monitor) Told(destination string, err error) {
	outcome := "sent"
	if err != nil {
		outcome = "failed"
	}
	m.alerts.WithLabelValues(destination, outcome).Inc()
}

// Notice prints a sentence, unless it has just been printed.
func (m *Monitor) Notice(sentence string) {
	// A shard's error comes with a page of addresses.
	sentence, _, _ = strings.Cut(sentence, ". Stack trace:")
	m.mutex.Lock()
	defer m.mutex.Unlock()
	maps.DeleteFunc(m.printedAt, func(_ string, at time.Time) bool { return time.Since(at) > repeatInterval })
	if _, printed := m.printedAt[sentence]; !printed {
		m.printedAt[sentence] = time.Now()
		fmt.Fprintln(m.notices, time.Now().UTC().Format(time.RFC3339), inert.Line(sentence))
	}
}

// Write makes a notice of each line, for the store.
func (m *Monitor) Write(line []byte) (int, error) {
	m.Notice(strings.TrimSpace(string(line)))
	return len(line), nil
}
