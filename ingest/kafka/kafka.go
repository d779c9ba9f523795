// Package kafka reads topics into a sink as a member of a consumer group.
//
// An offset is committed only once the sink has every row before it on disk, and
// a row is keyed by its partition and offset. So a failure anywhere makes
// messages come again, and those that were stored already collapse.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"

	"backwake/ingest"
	"backwake/schema"
)

const (
	heartbeat = time.Second
	// sessionTimeout is how long the partitions of a killed consumer stay idle.
	sessionTimeout = 10 * time.Second
	// flushTimeout bounds the last writes before partitions are given up, and is
	// well inside the 30 s that the group, and Kubernetes, wait for them.
	flushTimeout = 8 * time.Second
	leaveTimeout = 5 * time.Second
	// recreateTimeout is how long a topic that vanishes has to come back.
	recreateTimeout = time.Minute
)

// Options say what to read, and how.
type Options struct {
	Brokers, Topics []string
	Group           string
	// TLS and SASL may be nil.
	TLS  *tls.Config
	SASL sasl.Mechanism
	// Reading gives the cluster, the year and the zone.
	Reading ingest.Options
	// UntilCaughtUp stops at the messages that there were at the start.
	UntilCaughtUp bool
	Observer      Observer
}

// Partition names a partition of a topic.
type Partition struct {
	Topic  string
	Number int
}

func (p Partition) String() string { return fmt.Sprintf("%s/%d", p.Topic, p.Number) }

// Progress is what one write to the sink achieved.
type Progress struct {
	// Rows are on disk and visible. They are valid only during the call.
	Rows                              []*schema.Batch
	Messages, Bytes, Records, Rejects int
	// Lost counts the messages that were deleted before they were read.
	Lost int64
	// Behind is set while any partition has messages piled up at the broker.
	Behind bool
}

// Observer follows a consumer. Its methods are called concurrently.
type Observer interface {
	// Assigned gives the partitions that this member now reads.
	Assigned([]Partition)
	// Lag gives the number of a partition's offsets that are not stored yet.
	Lag(Partition, int64)
	Stored(Progress)
	// Waiting says that an attempt at Kafka or the sink has begun or failed, and
	// Answered that one has succeeded.
	Waiting(on Peer)
	Answered(by Peer)
	// Notice tells of trouble that the consumer outlives.
	Notice(sentence string)
}

// Peer is one of the two ends of a consumer.
type Peer string

// The peers.
const (
	Broker Peer = "Kafka"
	Store  Peer = "ClickHouse"
)

// The ways in which a session ends, other than by failing.
var (
	errCaughtUp      = errors.New("caught up")
	errTopicsChanged = errors.New("the topics have changed")
	errRebalance     = errors.New("the group is rebalancing")
)

type consumer struct {
	Options
	sink   ingest.Sink
	client *client
	spare  spareRows
}

// Consume reads until the context ends, which is no error, or until it has
// caught up if asked to. Once it has reached the brokers it outlasts any outage.
func Consume(ctx context.Context, sink ingest.Sink, options Options) error {
	c := &consumer{Options: options, sink: sink, client: newClient(options), spare: make(spareRows, maxSpareRows)}
	defer c.client.close()
	topics, err := c.client.describe(ctx, c.Topics)
	if err != nil && !isMissing(err) {
		err = fmt.Errorf("cannot use Kafka at %s (%w); check --brokers, and the TLS and SASL flags", strings.Join(c.Brokers, ", "), err)
	}
	for err == nil {
		if err = c.join(ctx, topics); errors.Is(err, errTopicsChanged) {
			topics, err = c.awaitTopics(ctx)
		}
	}
	if errors.Is(err, errCaughtUp) || ctx.Err() != nil {
		return nil
	}
	return err
}

func (c *consumer) awaitTopics(ctx context.Context) (topics map[string]topic, err error) {
	deadline := time.Now().Add(recreateTimeout)
	err = c.retry(ctx, Broker, func() (err error) {
		topics, err = c.client.describe(ctx, c.Topics)
		if isMissing(err) && time.Now().After(deadline) {
			return permanent(err)
		}
		return err
	})
	return topics, err
}

// join is a member of the group for as long as the topics stay as they are.
func (c *consumer) join(ctx context.Context, topics map[string]topic) error {
	group, err := kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
		ID: c.Group, Brokers: c.Brokers, Topics: c.Topics,
		Dialer: &kafkago.Dialer{ClientID: clientID, Timeout: requestTimeout, TLS: c.TLS, SASLMechanism: c.SASL, DialFunc: c.dialGroup},
		// Range would give the first partition of every topic to one member.
		GroupBalancers:    []kafkago.GroupBalancer{spreadBalancer{}},
		HeartbeatInterval: heartbeat, SessionTimeout: sessionTimeout, JoinGroupBackoff: heartbeat,
	})
	if err != nil {
		return err
	}
	defer leave(group)
	for {
		var generation *kafkago.Generation
		err := c.retry(ctx, Broker, func() (err error) {
			if generation, err = group.Next(ctx); isMissing(err) {
				return permanent(errTopicsChanged)
			}
			return err
		})
		if err == nil {
			err = c.serve(ctx, generation, topics)
		}
		if !errors.Is(err, errRebalance) {
			return err
		}
	}
}

// leave does not wait for long, since kafka-go cannot interrupt a request. The
// broker then drops the member at the end of its session.
func leave(group *kafkago.ConsumerGroup) {
	left := make(chan struct{})
	go func() {
		defer close(left)
		group.Close()
	}()
	select {
	case <-left:
	case <-time.After(leaveTimeout):
	}
}

// dialGroup connects only while the topics exist. kafka-go dials before each join,
// in which it would ask the broker to create one that has been deleted.
func (c *consumer) dialGroup(ctx context.Context, network, address string) (net.Conn, error) {
	if _, err := c.client.describe(ctx, c.Topics); err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// serve reads a generation's partitions, and holds the next one back until what
// it has read is stored.
func (c *consumer) serve(ctx context.Context, generation *kafkago.Generation, topics map[string]topic) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	finished := make(chan struct{})
	defer close(finished)
	generation.Start(func(lifetime context.Context) {
		<-lifetime.Done()
		stop(errRebalance)
		<-finished
	})
	return (&session{consumer: c, generation: generation, topics: topics}).run(ctx)
}
