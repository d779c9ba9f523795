// Package live keeps incidents current while records arrive, and tells of each
// new or changed problem once.
package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"backwake/internal/analysis"
	"backwake/internal/store"
	"backwake/schema"
)

const (
	tick = 100 * time.Millisecond
	// While a backlog is read, one topic may be hours ahead of another, and a cause
	// missing only for that reason. So correlation waits, but no longer than this.
	backlogWait = 30 * time.Second
	// backlogMemory is how long after a write the backlog is taken to go on.
	backlogMemory = 2 * time.Second
	failurePause  = 2 * time.Second
	// A review shows the changes to every kind of incident, since any fact may be
	// the evidence that one lacked. The next waits this many times as long as it took.
	reviewRest = 5
	// resumeSpan is how much that was stored before a crash may not have been told.
	resumeSpan = 15 * time.Minute
)

// Options say what to correlate, and whom to tell.
type Options struct {
	// Analysis gives the kinds and the settings. Its window is not used.
	Analysis analysis.Options
	// Lookback is how far on either side of a new record actions are selected.
	Lookback     time.Duration
	Destinations []Destination
	Observer     Observer
}

// Observer follows a watcher. Its methods are called concurrently.
type Observer interface {
	// Correlated gives the recent incidents after a pass, without their details.
	Correlated(recent []schema.Incident, took time.Duration)
	// Told says how an attempt to tell a destination ended.
	Told(destination string, err error)
	Notice(sentence string)
}

// Watcher correlates what it is told has been stored.
type Watcher struct {
	Options
	store    *store.Store
	couriers []*courier
	// recent is what the last passes found, by id.
	recent map[string]finding
	// unreviewed has been shown only to the kinds of incident that it can bring about.
	unreviewed changes
	nextReview time.Time

	mutex    sync.Mutex
	changes  changes
	behindAt time.Time
}

// New returns a watcher that starts with what was last stored, in case the
// consumer before it stopped between storing and telling.
func New(ctx context.Context, opened *store.Store, options Options) (*Watcher, error) {
	w := &Watcher{Options: options, store: opened, recent: map[string]finding{}, unreviewed: changes{}, changes: changes{}, behindAt: time.Now()}
	for _, destination := range options.Destinations {
		w.couriers = append(w.couriers, newCourier(destination, opened, options.Observer))
	}
	arrivals, err := opened.Reader().LastArrivals(ctx, resumeSpan)
	for _, arrival := range arrivals {
		w.changes.add(arrival.Cluster, arrival.Kind, arrival.Hour)
	}
	return w, err
}

// Note takes in rows that have been stored, and whether more are waiting.
func (w *Watcher) Note(stored []*schema.Batch, behind bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, rows := range stored {
		w.changes.addRows(rows)
	}
	if w.behindAt = (time.Time{}); behind {
		w.behindAt = time.Now()
	}
}

// Run correlates and tells until the context ends.
func (w *Watcher) Run(ctx context.Context) {
	var couriers sync.WaitGroup
	defer couriers.Wait()
	for _, courier := range w.couriers {
		couriers.Go(func() { courier.run(ctx) })
	}
	lastPass := time.Now()
	for pause := tick; sleep(ctx, pause); {
		if pause = tick; w.behind() && time.Since(lastPass) < backlogWait {
			continue
		}
		began := time.Now()
		if err := w.pass(ctx, time.Now().After(w.nextReview)); err != nil && ctx.Err() == nil {
			w.Observer.Notice(fmt.Sprintf("Correlation failed; trying again: %v", err))
			pause = failurePause
		}
		// Resting in step with the work leaves some time to other queries.
		lastPass, pause = time.Now(), max(pause, time.Since(began)/4)
	}
}

// Finish correlates what is left and tells of it. Run must not be running.
func (w *Watcher) Finish(ctx context.Context) error {
	if err := w.pass(ctx, true); err != nil {
		return err
	}
	var err error
	for _, courier := range w.couriers {
		err = errors.Join(err, courier.drain(ctx))
	}
	return err
}

func (w *Watcher) behind() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return time.Since(w.behindAt) < backlogMemory
}

// pass correlates the changes so far, and keeps them for the next if it fails.
func (w *Watcher) pass(ctx context.Context, review bool) error {
	w.mutex.Lock()
	taken := w.changes
	w.changes = changes{}
	w.mutex.Unlock()
	if maps.Copy(w.unreviewed, taken); review {
		taken = w.unreviewed
	}
	if len(taken) == 0 {
		return nil
	}
	began := time.Now()
	for _, area := range taken.areas(w.Lookback) {
		if err := w.correlate(ctx, area.Window, w.kindsFor(area, review)); err != nil {
			w.mutex.Lock()
			defer w.mutex.Unlock()
			maps.Copy(w.changes, taken)
			return err
		}
	}
	if review {
		w.unreviewed, w.nextReview = changes{}, time.Now().Add(reviewRest*time.Since(began))
	}
	w.Observer.Correlated(w.prune(), time.Since(began))
	return nil
}

// sleep reports whether the context has outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
