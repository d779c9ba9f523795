package store

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/sync/errgroup"
)

// parallelDefinitions is enough to use both cores while a new store is made.
const parallelDefinitions = 3

var createdName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^CREATE (?:TABLE IF NOT EXISTS|OR REPLACE VIEW) (\w+)`)
})

// define runs statements as if in order. One that creates a table or view waits
// only for the earlier ones that it names, and any other runs alone.
func define(ctx context.Context, conn driver.Conn, statements []string) error {
	type begun struct {
		// name is empty unless it creates something.
		name string
		done chan struct{}
	}
	var earlier []begun
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDefinitions)
	for _, statement := range statements {
		this := begun{done: make(chan struct{})}
		if found := createdName().FindStringSubmatch(statement); found != nil {
			this.name = found[1]
		}
		needs := slices.DeleteFunc(slices.Clone(earlier), func(other begun) bool { return this.name != "" && !strings.Contains(statement, other.name) })
		earlier = append(earlier, this)
		group.Go(func() error {
			for _, other := range needs {
				select {
				case <-other.done:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			err := conn.Exec(ctx, statement)
			if err == nil {
				close(this.done)
			}
			return err
		})
	}
	return group.Wait()
}
