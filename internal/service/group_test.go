package service_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"backwake/internal/storetest"
)

func TestAMissingTopicIsAnErrorAndIsNotCreated(t *testing.T) {
	t.Parallel()
	at := sharedBroker(t).topic(t, 1, nil)
	contains(t, start(t, at.stream(embedded(t), "--topics", "typo")...).exits(1).stderr.String(), `no topic "typo"`)
	equal(t, "the topic exists", at.exists("typo"), false)
}

func TestATopicMayBeReplacedOrGrow(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	at.send(logLines("same", "same")...)
	// One of them stands by, and so learns of the deletion only by a rebalance.
	consumers := []*process{start(t, at.stream(into)...), start(t, at.stream(into)...)}
	at.awaitMembers(2)
	at.awaitCommitted(2)
	_, err := at.admin.DeleteTopic(t.Context(), at.name)
	must(t, err)
	for _, consumer := range consumers {
		consumer.awaitNotice("no topic")
	}
	equal(t, "the deleted topic exists", at.exists(at.name), false)

	// The same texts at the same offsets are new records.
	at.create(1, nil)
	at.produce(at.producer(), records(0, logLines("same", "same", "third")...)...)
	eventually(t, "the new topic is read", func() bool { return len(into.messages()) == 5 })
	_, err = at.admin.UpdatePartitions(t.Context(), 2, at.name)
	must(t, err)
	eventually(t, "the new partition is assigned", func() bool {
		return strings.Contains(consumers[0].stderr.String()+consumers[1].stderr.String(), at.name+"/1")
	})
	at.produce(at.producer(), records(1, logLines("wider")...)...)
	at.awaitCommitted(4)
	equal(t, "stored", into.messages(), []string{"same", "same", "same", "same", "third", "wider"})
}

func TestSIGTERMCommitsWhatIsStoredAndLeavesTheGroup(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	consumer := start(t, at.stream(into)...)
	consumer.awaitNotice("Reading")
	at.send(logLines("one")...)
	at.awaitCommitted(1)
	at.send(logLines("two", "three")...)
	consumer.terminate()
	equal(t, "members", at.members(), 0)
	equal(t, "committed", at.committed(), int64(len(into.messages())))
	at.drain(into)
	equal(t, "stored", into.messages(), []string{"one", "three", "two"})
}

func TestAnOutageOfClickHouseShowsAndLosesNothing(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), newServer(t, nil)
	consumer := start(t, at.stream(into.clickHouse)...)
	at.send(logLines("before")[0], "\x00")
	at.awaitCommitted(2)
	_, metrics := consumer.awaitPage("/metrics", "backwake_messages_total 2")
	for _, metric := range []string{"backwake_records_total 1", "backwake_rejects_total 1", "backwake_assigned_partitions 1"} {
		contains(t, metrics, metric)
	}

	into.down.Store(true)
	// This is more than a consumer holds, so its reader stops too.
	const blocks, lines = 80, 1000
	block := strings.Repeat(logLines(strings.Repeat("x", 900))[0]+"\n", lines)
	for range blocks {
		at.send(block)
	}
	status, _ := consumer.awaitPage("/healthz", "waiting for ClickHouse")
	equal(t, "health in the outage", status, http.StatusServiceUnavailable)
	at.send(logLines("last")...)
	consumer.awaitPage("/metrics", `backwake_consumer_lag{partition="0",topic="`+at.name+`"} 81`)
	equal(t, "committed in the outage", at.committed(), 2)

	into.down.Store(false)
	at.awaitCommitted(2 + blocks + 1)
	consumer.awaitPage("/metrics", `backwake_consumer_lag{partition="0",topic="`+at.name+`"} 0`)
	status, _ = consumer.awaitPage("/healthz", "ok")
	equal(t, "health afterwards", status, http.StatusOK)
	equal(t, "records", into.number("SELECT count() FROM record_rows FINAL"), blocks*lines+2)
}

func TestWhatIsNotAcknowledgedComesAgainAndCountsOnce(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), newServer(t, nil)
	at.send(scaleUp(0, "workers"))
	into.answers.Store(swallowAnswers)
	consumer := start(t, at.stream(into.clickHouse)...)
	consumer.await("the record is stored", func() bool { return into.unanswered.Load() == 1 })
	consumer.terminate()
	equal(t, "committed without an acknowledgement", at.committed(), 0)

	into.answers.Store(cutAnswer)
	at.drain(into.clickHouse)
	equal(t, "repeats, by Kafka and by the retry", into.repeats(), 2)
	equal(t, "what users see", into.rows("SELECT (SELECT count() FROM records), (SELECT count() FROM scale_ups)"), []string{"1\t1"})
}

// These are kfake's in either suite, since the real broker is one node of one version.
func TestLeadersMoveAmongBrokers(t *testing.T) {
	t.Parallel()
	for name, versions := range map[string]*kversion.Versions{"today's": kversion.Stable(), "without topic ids": kversion.V2_7_0()} {
		t.Run(name, func(t *testing.T) {
			const partitions, moves = 6, 3
			three := &broker{port: storetest.FreePort()}
			cluster, err := kfake.NewCluster(kfake.Ports(three.port, storetest.FreePort(), storetest.FreePort()), kfake.MaxVersions(versions))
			must(t, err)
			t.Cleanup(cluster.Close)
			at, into := three.topic(t, partitions, nil), embedded(t)
			consumer := start(t, at.stream(into)...)
			for move := range int64(moves) {
				for partition := range int32(partitions) {
					at.produce(at.client, records(partition, logLines("line")...)...)
				}
				consumer.await("the lines are committed", func() bool { return at.committed() == (move+1)*partitions })
				cluster.ShufflePartitionLeaders()
				cluster.RehashCoordinators()
			}
			equal(t, "records", len(into.messages()), moves*partitions)
		})
	}
}
