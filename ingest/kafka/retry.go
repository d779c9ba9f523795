package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	kafkago "github.com/segmentio/kafka-go"
)

// refusals are the broker's errors that waiting does not cure.
var refusals = []kafkago.Error{
	kafkago.TopicAuthorizationFailed, kafkago.GroupAuthorizationFailed, kafkago.ClusterAuthorizationFailed,
	kafkago.InvalidGroupId, kafkago.InvalidSessionTimeout, kafkago.InconsistentGroupProtocol, kafkago.UnsupportedVersion,
}

func permanent(err error) error { return backoff.Permanent(err) }

// retry repeats an attempt until it succeeds, fails for good or the context ends.
func (c *consumer) retry(ctx context.Context, peer Peer, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 100*time.Millisecond, 2*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := attempt()
		if code, ok := errors.AsType[kafkago.Error](err); ok && slices.Contains(refusals, code) {
			err = permanent(fmt.Errorf("the broker refuses this consumer (%w); check --group, and that its user may read the topics and the group", err))
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, pause time.Duration) {
		c.Observer.Waiting(peer)
		// A leader or a coordinator that moves is back within the first pauses.
		if pause > time.Second/2 {
			c.Observer.Notice(fmt.Sprintf("%s did not answer; trying again: %v", peer, err))
		}
	}))
	switch {
	case err == nil:
		c.Observer.Answered(peer)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}
