// Package service runs backwake as a long-lived process: it consumes Kafka,
// correlates what arrives, applies retention, and serves metrics.
package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"backwake/ingest/kafka"
	"backwake/internal/live"
	"backwake/internal/monitor"
	"backwake/internal/store"
)

const (
	// lastPassTimeout bounds the correlation that follows a signal.
	lastPassTimeout = 8 * time.Second
	// expirySteps is how many times rows are expired in one period of retention.
	// Each time rewrites the parts that hold the oldest.
	expirySteps = 30
)

// Options configure the parts. Their observers are set to Monitor.
type Options struct {
	Kafka   kafka.Options
	Live    live.Options
	Monitor *monitor.Monitor
	// Listen is the address of the metrics and the health check, if any.
	Listen string
	// AnyPort takes a free port if that of Listen is in use.
	AnyPort bool
	// Retention is how long rows are kept after they are stored; zero is for ever.
	Retention time.Duration
}

// Run serves until the context ends, or until it has caught up if asked to.
func Run(ctx context.Context, opened *store.Store, opts Options) error {
	stopServing, err := serve(opts)
	if err != nil {
		return err
	}
	defer stopServing()
	opts.Live.Observer = opts.Monitor
	watcher, err := live.New(ctx, opened, opts.Live)
	if err != nil {
		return err
	}
	if err := consume(ctx, opened, watcher, opts); err != nil {
		return err
	}
	totals := opts.Monitor.Totals()
	opts.Monitor.Notice(fmt.Sprintf("Stopped reading. Messages: %d, records: %d, rejected: %d.", totals.Messages, totals.Records, totals.Rejects))
	if ctx.Err() == nil {
		return watcher.Finish(ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastPassTimeout)
	defer cancel()
	if err := watcher.Finish(ctx); err != nil {
		opts.Monitor.Notice(fmt.Sprintf("The last problems will be told at the next start: %v", err))
	}
	return nil
}

// consume reads Kafka, with the work that goes on beside that.
func consume(ctx context.Context, opened *store.Store, watcher *live.Watcher, opts Options) error {
	var beside sync.WaitGroup
	defer beside.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if opts.Retention > 0 {
		expire(ctx, opened, opts)
		beside.Go(func() { keepExpiring(ctx, opened, opts) })
	}
	// A run that is to end correlates once, when it has everything.
	if !opts.Kafka.UntilCaughtUp {
		beside.Go(func() { watcher.Run(ctx) })
	}
	opts.Kafka.Observer = observer{opts.Monitor, watcher}
	return kafka.Consume(ctx, opened, opts.Kafka)
}

// observer passes what has been stored on to the watcher.
type observer struct {
	*monitor.Monitor
	watcher *live.Watcher
}

func (o observer) Stored(progress kafka.Progress) {
	o.Monitor.Stored(progress)
	o.watcher.Note(progress.Rows, progress.Behind)
}

func (o observer) Assigned(partitions []kafka.Partition) {
	o.Monitor.Assigned(partitions)
	if len(partitions) > 0 {
		o.watcher.Note(nil, true)
		o.Notice("Reading " + strings.Trim(fmt.Sprint(partitions), "[]") + ".")
	}
}

func serve(opts Options) (stop func(), err error) {
	if opts.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", opts.Listen)
	if host, _, _ := net.SplitHostPort(opts.Listen); opts.AnyPort && errors.Is(err, syscall.EADDRINUSE) {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics (%w); give --listen another address", err)
	}
	server := &http.Server{Handler: opts.Monitor.Handler(), ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // It returns only when it is closed.
	opts.Monitor.Notice(fmt.Sprintf("Metrics are at http://%s/metrics", listener.Addr()))
	return func() { server.Close() }, nil
}

func keepExpiring(ctx context.Context, opened *store.Store, opts Options) {
	for ticks := time.Tick(min(expiryStep(opts.Retention), time.Hour)); ; expire(ctx, opened, opts) {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// expire rounds its limit down, so that restarts and other consumers find
// nothing left to do.
func expire(ctx context.Context, opened *store.Store, opts Options) {
	limit := time.Now().Add(-opts.Retention).Truncate(expiryStep(opts.Retention))
	if err := opened.Expire(ctx, limit); err != nil && ctx.Err() == nil {
		opts.Monitor.Notice(fmt.Sprintf("Old rows were not deleted; trying again later: %v", err))
	}
}

func expiryStep(retention time.Duration) time.Duration {
	return max(retention/expirySteps, time.Second)
}
