package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"backwake/internal/store"
	"backwake/schema"
)

const (
	// lease is how long a claim keeps other consumers from sending an alert.
	lease       = 30 * time.Second
	sendTimeout = 20 * time.Second
	// settle is the time given to a rival's claim to become visible.
	settle = 150 * time.Millisecond
)

// Destination is somewhere that problems are told.
type Destination interface {
	// Name says what kind of destination it is.
	Name() string
	// Key tells it from the others of its kind across restarts, and holds no secret.
	Key() string
	Send(context.Context, schema.Incident) error
}

// errRefused marks a failure that trying again would not cure.
var errRefused = errors.New("refused")

// courier tells one destination of each state of a problem. The consumers of a
// store agree in it which of them does; one that dies between sending and
// recording that leaves the alert to be sent again, so none is lost.
type courier struct {
	Destination
	store    *store.Store
	observer Observer
	sender   string
	wake     chan struct{}

	mutex sync.Mutex
	// waiting has the latest state of each problem that is not known to have been told.
	waiting []*letter
}

type letter struct {
	incident schema.Incident
	alert    store.Alert
	// sent is set if only recording that is left to do.
	sent bool
}

func newCourier(destination Destination, opened *store.Store, observer Observer) *courier {
	return &courier{Destination: destination, store: opened, observer: observer, sender: rand.Text(), wake: make(chan struct{}, 1)}
}

// post queues the problems among the incidents, in place of their earlier states.
func (c *courier) post(incidents []schema.Incident) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, incident := range incidents {
		if incident.Severity != schema.SeverityProblem {
			continue
		}
		next := &letter{incident: incident, alert: store.Alert{Incident: incident.ID, State: stateOf(incident), Destination: c.Key(), Sender: c.sender}}
		if at := slices.IndexFunc(c.waiting, func(old *letter) bool { return old.incident.ID == incident.ID }); at < 0 {
			c.waiting = append(c.waiting, next)
		} else if c.waiting[at].alert != next.alert {
			c.waiting[at] = next
		}
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *courier) run(ctx context.Context) {
	for {
		var again <-chan time.Time
		left, err := c.round(ctx)
		if err != nil && ctx.Err() == nil {
			c.observer.Notice(fmt.Sprintf("%v; trying again.", err))
		}
		if left > 0 {
			again = time.After(failurePause)
		}
		select {
		case <-c.wake:
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

// drain returns once nothing is waiting, or at the first failure.
func (c *courier) drain(ctx context.Context) error {
	for {
		left, err := c.round(ctx)
		if err != nil || left == 0 {
			return err
		}
		if !sleep(ctx, failurePause) {
			return ctx.Err()
		}
	}
}

// round tries each waiting letter once, and counts those that are left.
func (c *courier) round(ctx context.Context) (left int, err error) {
	c.mutex.Lock()
	letters := slices.Clone(c.waiting)
	c.mutex.Unlock()
	if err := c.claim(ctx, letters); err != nil {
		return len(letters), err
	}
	for _, next := range letters {
		done, err := c.deliver(ctx, next)
		if err != nil {
			return len(letters), err
		}
		if !done {
			left++
			continue
		}
		c.mutex.Lock()
		c.waiting = slices.DeleteFunc(c.waiting, func(other *letter) bool { return other == next })
		c.mutex.Unlock()
	}
	return left, nil
}

// claim puts in for the letters that nobody has sent or holds.
func (c *courier) claim(ctx context.Context, letters []*letter) error {
	var free []store.Alert
	for _, next := range letters {
		status, err := c.store.AlertStatus(ctx, next.alert, lease)
		if err != nil {
			return err
		}
		if !status.Sent && status.Holder == "" {
			free = append(free, next.alert)
		}
	}
	if len(free) == 0 {
		return nil
	}
	defer sleep(ctx, settle)
	return c.store.ClaimAlerts(ctx, free)
}

// deliver sends a letter if this courier holds it, and reports whether it is done with.
func (c *courier) deliver(ctx context.Context, next *letter) (done bool, err error) {
	if !next.sent {
		status, err := c.store.AlertStatus(ctx, next.alert, lease)
		if err != nil || status.Sent || status.Holder != c.sender {
			return status.Sent, err
		}
		if err := c.send(ctx, next.incident); err != nil {
			return false, err
		}
		next.sent = true
	}
	return true, c.store.FinishAlert(ctx, next.alert)
}

func (c *courier) send(ctx context.Context, incident schema.Incident) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := c.Send(ctx, incident)
	c.observer.Told(c.Name(), err)
	if errors.Is(err, errRefused) {
		// It must not hold up the problems behind it.
		c.observer.Notice(fmt.Sprintf("Problem %s was not sent to the %s: %v.", incident.ID, c.Name(), err))
		return nil
	} else if err != nil {
		return fmt.Errorf("problem %s was not sent to the %s: %w", incident.ID, c.Name(), err)
	}
	return nil
}
