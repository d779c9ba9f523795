package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/urfave/cli/v2"

	"backwake/internal/store"
)

const defaultDataDir = ".backwake"

// storeFlags choose the store.
type storeFlags struct {
	store.Options
}

func (f *storeFlags) flags() []cli.Flag {
	const category = "Store:"
	return []cli.Flag{
		&cli.StringFlag{
			Name: "data", Category: category, Value: defaultDataDir, EnvVars: []string{"BACKWAKE_DATA"}, Destination: &f.Dir,
			Usage: "keep the embedded store in `DIR`",
		},
		&cli.StringFlag{
			Name: "clickhouse", Category: category, EnvVars: []string{"BACKWAKE_CLICKHOUSE"}, Destination: &f.DSN,
			Usage: "use the ClickHouse server at `DSN`, such as clickhouse://user:password@host:9000/backwake",
		},
		&cli.StringFlag{
			Name: "clickhouse-cluster", Category: category, EnvVars: []string{"BACKWAKE_CLICKHOUSE_CLUSTER"}, Destination: &f.Cluster,
			Usage: "spread a new store over the shards and replicas of the ClickHouse cluster `NAME`",
		},
	}
}

// check finds mistakes on the command line, and fills in what it leaves empty.
func (f *storeFlags) check() error {
	if f.Cluster != "" && f.DSN == "" {
		return usagef("--clickhouse-cluster needs --clickhouse, with the address of one of its servers")
	}
	f.Dir = cmp.Or(f.Dir, defaultDataDir)
	return nil
}

// with opens the store, creating it if need be, for the length of use.
func (f *storeFlags) with(c *cli.Context, use func(*store.Store) error) error {
	if err := f.check(); err != nil {
		return err
	}
	return withStore(c, f.Options, use)
}

// withExisting is with for a command that only reads, and so must not leave an
// empty store behind after a mistyped path.
func (f *storeFlags) withExisting(c *cli.Context, use func(*store.Store) error) error {
	if _, err := os.Stat(f.Dir); f.DSN == "" && f.Dir != "" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no store at %s; fill one with `backwake import PATH`, or name another with --data", f.Dir)
	}
	return f.with(c, use)
}

func withStore(c *cli.Context, opts store.Options, use func(*store.Store) error) error {
	opts.Notices = cmp.Or(opts.Notices, c.App.ErrWriter)
	opened, err := store.Open(c.Context, opts)
	if err != nil {
		return err
	}
	err = use(opened)
	if closeErr := opened.Close(); err == nil {
		return closeErr
	}
	return err
}
