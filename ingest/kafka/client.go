package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
)

const (
	clientID       = "backwake"
	requestTimeout = 15 * time.Second
)

// client makes the requests that are not the group's own.
type client struct {
	kafkago.Client
	transport *kafkago.Transport
}

func newClient(options Options) *client {
	transport := &kafkago.Transport{
		ClientID: clientID, TLS: options.TLS, SASL: options.SASL, MetadataTTL: 3 * time.Second, MetadataTopics: options.Topics,
	}
	return &client{kafkago.Client{Addr: kafkago.TCP(options.Brokers...), Timeout: requestTimeout, Transport: transport}, transport}
}

func (c *client) close() { c.transport.CloseIdleConnections() }

func (c *client) roundTrip(ctx context.Context, request protocol.Message) (protocol.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return c.transport.RoundTrip(ctx, c.Addr, request)
}

// oldest returns the first offset that a partition still has.
func (c *client) oldest(ctx context.Context, of Partition) (int64, error) {
	response, err := c.ListOffsets(ctx, &kafkago.ListOffsetsRequest{
		Topics: map[string][]kafkago.OffsetRequest{of.Topic: {kafkago.FirstOffsetOf(of.Number)}},
	})
	if err != nil {
		return 0, err
	}
	for _, offsets := range response.Topics[of.Topic] {
		return offsets.FirstOffset, offsets.Error
	}
	return 0, fmt.Errorf("no offsets were listed for %s", of)
}

// ends returns, for those partitions that answer, the offset up to which every
// transaction has ended.
func (c *client) ends(ctx context.Context, partitions []Partition) map[Partition]int64 {
	request := &kafkago.ListOffsetsRequest{IsolationLevel: kafkago.ReadCommitted, Topics: map[string][]kafkago.OffsetRequest{}}
	for _, partition := range partitions {
		request.Topics[partition.Topic] = append(request.Topics[partition.Topic], kafkago.LastOffsetOf(partition.Number))
	}
	response, err := c.ListOffsets(ctx, request)
	if err != nil {
		return nil
	}
	ends := map[Partition]int64{}
	for name, listed := range response.Topics {
		for _, one := range listed {
			if one.Error == nil {
				ends[Partition{name, one.Partition}] = one.LastOffset
			}
		}
	}
	return ends
}

// committed returns where the group is to go on reading each partition. It
// leaves out the offsets that were committed for an earlier topic of the name.
func (c *client) committed(ctx context.Context, group string, partitions []Partition, topics map[string]topic) (map[Partition]int64, error) {
	request := &kafkago.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{}}
	for _, partition := range partitions {
		request.Topics[partition.Topic] = append(request.Topics[partition.Topic], partition.Number)
	}
	response, err := c.OffsetFetch(ctx, request)
	if err != nil {
		return nil, err
	}
	offsets, err := map[Partition]int64{}, response.Error
	for name, listed := range response.Topics {
		for _, one := range listed {
			if err = cmp.Or(err, one.Error); one.CommittedOffset >= 0 && (one.Metadata == "" || one.Metadata == topics[name].id) {
				offsets[Partition{name, one.Partition}] = one.CommittedOffset
			}
		}
	}
	return offsets, err
}

// commit saves offsets, each with the id of its topic. The broker refuses those
// of a member that has been dropped from the group.
func (c *client) commit(ctx context.Context, as *kafkago.Generation, offsets map[Partition]int64, topics map[string]topic) error {
	request := &kafkago.OffsetCommitRequest{GroupID: as.GroupID, GenerationID: int(as.ID), MemberID: as.MemberID, Topics: map[string][]kafkago.OffsetCommit{}}
	for partition, offset := range offsets {
		request.Topics[partition.Topic] = append(request.Topics[partition.Topic],
			kafkago.OffsetCommit{Partition: partition.Number, Offset: offset, Metadata: topics[partition.Topic].id})
	}
	response, err := c.OffsetCommit(ctx, request)
	if err != nil {
		return err
	}
	for _, listed := range response.Topics {
		for _, one := range listed {
			err = cmp.Or(err, one.Error)
		}
	}
	switch {
	case errors.Is(err, kafkago.UnknownMemberId), errors.Is(err, kafkago.IllegalGeneration), errors.Is(err, kafkago.RebalanceInProgress):
		return permanent(errRebalance)
	case errors.Is(err, kafkago.UnknownTopicOrPartition):
		return permanent(errTopicsChanged)
	}
	return err
}
