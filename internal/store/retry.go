package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	chcolumn "github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/cenkalti/backoff/v5"
)

const (
	defaultPatience = 20 * time.Second
	longestPause    = 5 * time.Second

	codeDiskFull = 243
)

// passingCodes are the ClickHouse errors that may go away by themselves:
// time-outs, overload, too many parts, a replica or quorum that is missing.
var passingCodes = []int32{3, 32, 107, 159, 164, 202, 203, 209, 210, 236, 241, 242, 252, 279, 285, 286, 319, 394, 425, 999}

// retry repeats a write. That is safe because a row written twice has one key.
func (s *Store) retry(ctx context.Context, write func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 100*time.Millisecond, longestPause
	patience := s.opts.Patience
	if patience == 0 {
		patience = defaultPatience
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := write()
		// A service waits for someone to make room.
		if err != nil && !mayPass(err) && (patience > 0 || !hasCode(err, codeDiskFull)) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(max(patience, 0)),
		backoff.WithNotify(func(err error, _ time.Duration) {
			fmt.Fprintf(s.opts.Notices, "ClickHouse did not take a write; trying again: %v\n", err)
		}))
	return err
}

func mayPass(err error) bool {
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return slices.Contains(passingCodes, exception.Code)
	}
	_, badValue := errors.AsType[*chcolumn.ColumnConverterError](err)
	return !badValue && !errors.Is(err, context.Canceled)
}
