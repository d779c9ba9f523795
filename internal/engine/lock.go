package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// The kernel drops a flock when its holder dies, so these survive kill -9.
// They are raw descriptors because one is handed on to the child.
const (
	// useLock is held shared by every command. The engine waits to take it
	// exclusively, which is its cue to stop.
	useLock = "use.lock"
	// startLock is held by one command at a time while it joins, starts or leaves.
	startLock = "start.lock"
	// engineLock is held by the engine for its whole life.
	engineLock = "engine.lock"

	pollInterval = time.Millisecond
)

type lockMode int

const (
	shared    lockMode = unix.LOCK_SH
	exclusive lockMode = unix.LOCK_EX
)

var errBusy = errors.New("the lock is held")

// tryLock takes a lock or fails with errBusy. Closing the file releases it.
func tryLock(path string, mode lockMode) (*os.File, error) {
	return flock(path, int(mode)|unix.LOCK_NB)
}

// lock waits for a lock until ctx is done.
func lock(ctx context.Context, path string, mode lockMode) (*os.File, error) {
	for {
		f, err := tryLock(path, mode)
		if !errors.Is(err, errBusy) {
			return f, err
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// isFree reports whether the lock could be taken just now.
func isFree(path string, mode lockMode) bool {
	f, err := tryLock(path, mode)
	if err != nil {
		return false
	}
	unlock(f)
	return true
}

// unlock releases at once. Closing alone would not, while a process that another
// goroutine has forked still holds a copy of the descriptor.
func unlock(f *os.File) {
	_ = unix.Flock(int(f.Fd()), unix.LOCK_UN)
	_ = f.Close()
}

func flock(path string, how int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, privateFile)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(f.Fd()), how)
	}
	if err == nil {
		return f, nil
	}
	_ = f.Close()
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, errBusy
	}
	return nil, fmt.Errorf("lock %s: %w", path, err)
}

// pause waits between two polls, or says why ctx ended.
func pause(ctx context.Context) error {
	time.Sleep(pollInterval)
	return context.Cause(ctx)
}
