package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	homeName = "engine"

	dataDir  = "db"
	portFile = "port"
	logFile  = "engine.log"
	// reserveFile keeps, while no engine runs, the little space that one needs to
	// start, so that a store on a full disk can still be read.
	reserveFile = "reserve"
	reserveSize = 64 << 10

	privateDir  = 0o700
	privateFile = 0o600
)

// home is the absolute path of the private directory that holds everything the
// engine writes. It lies inside Options.Dir, which may therefore be a directory
// with other uses, or a volume that belongs to root.
type home string

func (h home) path(name string) string { return filepath.Join(string(h), name) }

// store is the directory that the user named.
func (h home) store() string { return filepath.Dir(string(h)) }

// remove deletes a scratch store, but nothing else that its directory holds.
func (h home) remove() error {
	err := os.RemoveAll(string(h))
	_ = os.Remove(h.store())
	return err
}

func makeHome(opts Options) (home, error) {
	dir := opts.Dir
	if dir == "" {
		if !opts.Scratch {
			return "", errors.New("no directory was given for the store; name one with --data")
		}
		var err error
		if dir, err = os.MkdirTemp("", "backwake-"); err != nil {
			return "", fmt.Errorf("cannot make a temporary store (%w); set TMPDIR to a writable directory", err)
		}
	}
	// With a relative path, ClickHouse fails every insert that syncs its directory.
	path, err := filepath.Abs(filepath.Join(dir, homeName))
	if err == nil {
		err = home(path).makePrivate()
	}
	if err != nil {
		return "", fmt.Errorf("cannot keep a store in %s (%w); choose another directory with --data", dir, err)
	}
	return home(path), nil
}

// makePrivate creates h, or shuts other users out of it if it exists.
func (h home) makePrivate() error {
	if err := os.MkdirAll(string(h), privateDir); err != nil {
		return err
	}
	info, err := os.Stat(string(h))
	if err != nil {
		return err
	}
	if !isOurs(info) {
		return errors.New("it belongs to another user")
	}
	if entries, err := os.ReadDir(h.store()); err == nil && len(entries) == 1 {
		_ = os.Chmod(h.store(), privateDir) // fails on a volume of root's, where h is enough
	}
	return os.Chmod(string(h), privateDir)
}

func isOurs(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
