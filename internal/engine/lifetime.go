package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// turn runs step while no other command joins, starts or leaves the engine.
func (e *Engine) turn(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf(
		"the engine of %s has not responded for %s; end any suspended backwake command, or see %s",
		e.dir.store(), patience, e.dir.path(logFile)))
	defer cancel()
	held, err := lock(ctx, e.dir.path(startLock), exclusive)
	if err != nil {
		return err
	}
	defer unlock(held)
	return step(ctx)
}

// join registers this command as a user of the store and waits for an engine.
func (e *Engine) join(ctx context.Context) error {
	return e.turn(ctx, func(ctx context.Context) (err error) {
		first := e.isUnused()
		if first {
			if err := e.awaitExit(ctx); err != nil {
				return err
			}
		}
		if e.use, err = lock(ctx, e.dir.path(useLock), shared); err != nil {
			return err
		}
		// Nobody holds the old passwords now, so one that leaked stops working.
		if first {
			e.logins, err = newLogins(e.dir)
		} else {
			e.logins, err = readLogins(e.dir)
		}
		if err != nil {
			return fmt.Errorf("keep the engine's passwords: %w", err)
		}
		_, err = e.awaitPorts(ctx)
		return err
	})
}

// leave undoes join. The last command to leave sees the engine out.
func (e *Engine) leave() error {
	if e.use == nil {
		return nil
	}
	defer unlock(e.use) // even if the turn never comes
	err := e.turn(context.Background(), func(ctx context.Context) error {
		unlock(e.use)
		if !e.isUnused() {
			return nil
		}
		if !e.opts.Scratch {
			err := e.awaitExit(ctx)
			_ = os.WriteFile(e.dir.path(reserveFile), make([]byte, reserveSize), privateFile)
			return err
		}
		// A killed engine starts no new file, but is slow to free its memory.
		if e.child != nil && e.child.Kill() == nil && e.dir.remove() == nil {
			return nil
		}
		return errors.Join(e.awaitExit(ctx), e.dir.remove())
	})
	if errors.Is(err, os.ErrNotExist) {
		return nil // the store has been deleted
	}
	return err
}

// isUnused reports whether no command holds useLock: it is free, or a stopping
// engine has it exclusively.
func (e *Engine) isUnused() bool {
	path := e.dir.path(useLock)
	return isFree(path, exclusive) || !isFree(path, shared)
}

// awaitExit waits until no engine runs.
func (e *Engine) awaitExit(ctx context.Context) error {
	held, err := lock(ctx, e.dir.path(engineLock), exclusive)
	if err == nil {
		unlock(held)
	}
	return err
}

// ports says where the engine listens, starting one if there is none.
func (e *Engine) ports(ctx context.Context) (p ports, err error) {
	err = e.turn(ctx, func(ctx context.Context) error {
		e.mu.Lock()
		closed := e.closed
		e.mu.Unlock()
		if closed {
			return errClosed
		}
		p, err = e.awaitPorts(ctx)
		return err
	})
	return p, err
}

// awaitPorts believes the port file only while an engine holds its lock, so that
// a password is not sent to whoever has taken a dead engine's port.
func (e *Engine) awaitPorts(ctx context.Context) (ports, error) {
	for started := false; ; {
		held, err := tryLock(e.dir.path(engineLock), exclusive)
		switch {
		case errors.Is(err, errBusy):
			if p, ok := readPorts(e.dir); ok {
				return p, nil
			}
		case err != nil:
			return ports{}, err
		case started:
			unlock(held)
			return ports{}, e.startFailure()
		default:
			started = true
			if err := e.start(held); err != nil {
				return ports{}, fmt.Errorf("start the engine: %w", err)
			}
		}
		if err := pause(ctx); err != nil {
			return ports{}, err
		}
	}
}
