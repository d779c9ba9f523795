package kafka

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
)

// idVersion is the first version of Metadata, from Kafka 2.8, to give a topic's id.
const idVersion = 10

// topic is what a consumer relies on to stay the same.
type topic struct {
	// id tells a topic from an earlier one of its name, whose offsets it reuses.
	// An older broker gives only the id of its cluster.
	id         string
	partitions int
}

type missingTopic string

func (m missingTopic) Error() string {
	return fmt.Sprintf("Kafka has no topic %q; check --topics, or create the topic first", string(m))
}

func isMissing(err error) bool {
	_, missing := errors.AsType[missingTopic](err)
	return missing
}

// describe looks the topics up, without creating any.
func (c *client) describe(ctx context.Context, names []string) (map[string]topic, error) {
	versions, err := c.ApiVersions(ctx, &kafkago.ApiVersionsRequest{})
	if err != nil {
		return nil, err
	}
	lookUp := c.cachedTopic
	if slices.ContainsFunc(versions.ApiKeys, func(api kafkago.ApiVersionsResponseApiKey) bool {
		return api.ApiKey == int(protocol.Metadata) && api.MaxVersion >= idVersion
	}) {
		lookUp = c.identifiedTopic
	}
	topics := map[string]topic{}
	for _, name := range names {
		if topics[name], err = lookUp(ctx, name); errors.Is(err, kafkago.UnknownTopicOrPartition) || errors.Is(err, kafkago.InvalidTopic) {
			return nil, missingTopic(name)
		} else if err != nil {
			return nil, fmt.Errorf("topic %s: %w", name, err)
		}
	}
	return topics, nil
}

func (c *client) cachedTopic(ctx context.Context, name string) (topic, error) {
	response, err := c.Metadata(ctx, &kafkago.MetadataRequest{Topics: []string{name}})
	if err != nil {
		return topic{}, err
	}
	return topic{response.ClusterID, len(response.Topics[0].Partitions)}, response.Topics[0].Error
}

func (c *client) identifiedTopic(ctx context.Context, name string) (topic, error) {
	response, err := c.roundTrip(ctx, topicRequest(name))
	if err != nil {
		return topic{}, err
	}
	found := response.(topicResponse)
	if found.code != 0 {
		return topic{}, found.code
	}
	return found.topic, nil
}

// topicRequest is Metadata at idVersion, which kafka-go does not have, for one topic.
type topicRequest string

type topicResponse struct {
	topic
	code kafkago.Error
}

func (topicRequest) ApiKey() protocol.ApiKey  { return protocol.Metadata } //nolint:revive // kafka-go's name.
func (topicResponse) ApiKey() protocol.ApiKey { return protocol.Metadata } //nolint:revive // kafka-go's name.

func (topicRequest) Required(map[protocol.ApiKey]int16) bool { return true }

// RawExchange sends the request on a connection that kafka-go has logged in.
func (name topicRequest) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	// The key and version, no correlation id, client id or tags, and one topic.
	request := []byte{0, byte(protocol.Metadata), 0, idVersion, 0, 0, 0, 0, 0, 0, 0, 2}
	// The topic has no id, a name and no tags. It is not to be created, and no rights are asked for.
	request = binary.AppendUvarint(append(request, make([]byte, 16)...), uint64(len(name)+1))
	request = append(append(request, name...), 0, 0, 0, 0, 0)
	if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(request))), request...)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	response, err := io.ReadAll(io.LimitReader(conn, int64(size)))
	if err != nil {
		return nil, err
	}
	return readTopic(&wire{rest: response})
}

func readTopic(w *wire) (topicResponse, error) {
	w.int(4) // correlation id
	w.skipTags()
	w.int(4) // throttle time
	for brokers := w.compactLength(); brokers > 0 && !w.short; brokers-- {
		w.int(4)       // id
		w.skipString() // host
		w.int(4)       // port
		w.skipString() // rack
		w.skipTags()
	}
	w.skipString()    // cluster id
	w.int(4)          // controller
	w.compactLength() // topics
	found := topicResponse{code: kafkago.Error(w.int(2))}
	w.skipString() // name
	found.id = hex.EncodeToString(w.bytes(16))
	w.int(1) // internal
	if found.partitions = w.compactLength(); w.short {
		return found, io.ErrUnexpectedEOF
	}
	return found, nil
}
