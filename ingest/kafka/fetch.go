package kafka

import (
	"context"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
)

// fetchWait is how long the broker holds a fetch when it has nothing new.
const fetchWait = 500 * time.Millisecond

// kafka-go's readers deliver aborted records and transaction markers, and panic
// or stall on the empty batches that compaction leaves. So a fetch keeps its
// records as bytes, for batch.go to read.
func init() { protocol.Register(&fetch.Request{}, &fetchResponse{}) }

type fetchResponse struct {
	ThrottleTimeMs int32          `kafka:"min=v1,max=v11"`
	ErrorCode      int16          `kafka:"min=v7,max=v11"`
	SessionID      int32          `kafka:"min=v7,max=v11"`
	Topics         []fetchedTopic `kafka:"min=v0,max=v11"`
}

func (*fetchResponse) ApiKey() protocol.ApiKey { return protocol.Fetch } //nolint:revive // kafka-go's name.

type fetchedTopic struct {
	Topic      string    `kafka:"min=v0,max=v11"`
	Partitions []fetched `kafka:"min=v0,max=v11"`
}

// fetched is a stretch of one partition.
type fetched struct {
	Partition     int32 `kafka:"min=v0,max=v11"`
	ErrorCode     int16 `kafka:"min=v0,max=v11"`
	HighWatermark int64 `kafka:"min=v0,max=v11"`
	// End is the offset up to which every transaction has ended.
	End                  int64                       `kafka:"min=v4,max=v11"`
	LogStartOffset       int64                       `kafka:"min=v5,max=v11"`
	Aborted              []fetch.ResponseTransaction `kafka:"min=v4,max=v11"`
	PreferredReadReplica int32                       `kafka:"min=v11,max=v11"`
	Batches              []byte                      `kafka:"min=v0,max=v11,nullable"`
}

// fetch reads about size bytes from an offset on, and one batch of any size.
func (c *client) fetch(ctx context.Context, from Partition, offset int64, size int) (fetched, error) {
	message, err := c.roundTrip(ctx, &fetch.Request{
		ReplicaID: -1, SessionEpoch: -1, IsolationLevel: int8(kafkago.ReadCommitted),
		MaxWaitTime: int32(fetchWait.Milliseconds()), MinBytes: 1, MaxBytes: int32(size),
		Topics: []fetch.RequestTopic{{Topic: from.Topic, Partitions: []fetch.RequestPartition{{
			Partition: int32(from.Number), CurrentLeaderEpoch: -1, FetchOffset: offset, LogStartOffset: -1, PartitionMaxBytes: int32(size),
		}}}},
	})
	if err != nil {
		return fetched{}, err
	}
	switch response := message.(*fetchResponse); {
	case response.ErrorCode != 0:
		return fetched{}, kafkago.Error(response.ErrorCode)
	case len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0:
		return fetched{}, fmt.Errorf("the broker held back %s for a quota", from)
	case response.Topics[0].Partitions[0].ErrorCode != 0:
		return fetched{}, kafkago.Error(response.Topics[0].Partitions[0].ErrorCode)
	default:
		return response.Topics[0].Partitions[0], nil
	}
}
