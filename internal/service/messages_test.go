package service_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

// recordingYearFlag gives the year in which the recordings were made.
const recordingYearFlag = "--year=2027"

// contents renders a store's report and views, but for where each record was read.
func contents(t *testing.T, of *clickHouse) map[string]string {
	t.Helper()
	found := storetest.Report(t, of.Store)
	for _, incident := range found.Incidents {
		for _, step := range incident.Chain {
			// Records of one instant are cited in the order of their origins.
			slices.SortFunc(step.Evidence, func(a, b schema.Evidence) int { return strings.Compare(a.Text, b.Text) })
		}
	}
	report, err := json.MarshalIndent(found, "", " ")
	must(t, err)
	all := map[string]string{"report": regexp.MustCompile(`"origin": ".*"`).ReplaceAllString(string(report), "")}
	for _, view := range queries.ViewNames() {
		if view != "incidents" && view != "links" {
			all[view] = of.rows("SELECT count(), sum(cityHash64(toString(tuple(* EXCEPT '^(origin|evidence)$')))) FROM " + view)[0]
		}
	}
	return all
}

// sendRecording sends each file of a recording to a partition, by kcat, and returns
// the topic and the folder.
func sendRecording(t *testing.T) (*topic, string) {
	t.Helper()
	if _, err := exec.LookPath("kcat"); err != nil {
		t.Skip("kcat is not installed")
	}
	input := filepath.Join(storetest.Recording(t, "flap-descheduler"), "input")
	var files []string
	must(t, filepath.WalkDir(input, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	at := sharedBroker(t).topic(t, int32(len(files)), nil)
	for partition, file := range files {
		args := []string{"-P", "-b", loopback(at.broker.port), "-t", at.name, "-p", fmt.Sprint(partition), "-l", file}
		// One document goes as one message, and the other line by line, like the logs.
		if filepath.Base(file) == "events.json" {
			args = slices.Delete(args, len(args)-2, len(args)-1)
		}
		if said, err := exec.Command("kcat", args...).CombinedOutput(); err != nil {
			t.Fatalf("kcat: %v: %s", err, said)
		}
	}
	return at, input
}

func TestARecordingGivesWhatImportingItDoes(t *testing.T) {
	t.Parallel()
	at, input := sendRecording(t)
	// The consumers start at once, on a cluster with no tables yet.
	shards := storetest.Cluster(t, 2, 1, "")
	var consumers []*process
	for _, dsn := range []string{shards[0].Native, shards[1].HTTP} {
		consumers = append(consumers, start(t, at.stream(onCluster(dsn), "--clickhouse-cluster", storetest.ClusterName, recordingYearFlag, "--group=shards", "--until-caught-up")...))
	}
	streamed, imported := embedded(t), embedded(t)
	told := problems(t, at.drain(streamed, recordingYearFlag))
	if len(told) != 1 || told[0].Cause.Type != "descheduler" {
		t.Errorf("told of %+v", told)
	}
	run(t, "import", input, recordingYearFlag, imported.flag)
	want := contents(t, imported)
	equal(t, "streamed, beside imported", contents(t, streamed), want)

	for _, consumer := range consumers {
		consumer.exits(0)
	}
	equal(t, "streamed into two shards, beside imported", contents(t, onCluster(shards[0].Native).open(t)), want)
}

func TestAMessageHoldsWhateverAFileMay(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprintln(zipper, logLines("gzip file")[0])
	must(t, zipper.Close())
	at.send(
		strings.Join(logLines("many 1", "many 2"), "\r\n"),
		fmt.Sprintf(`{"log":%q,"time":"2026-05-05T23:00:18Z","kubernetes":{"pod_name":"web"}}`, logLines("shipped")[0]),
		fmt.Sprintf(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":%q}}]}]}]}`, logLines("otlp")[0]),
		"2026-05-05T23:00:18.9Z stderr P "+logLines("two ")[0], "2026-05-05T23:00:18.9Z stderr F halves",
		zipped.String(), "",
	)
	at.send(logLines("twin", "twin")...)
	for name, codec := range map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "lz4": kgo.Lz4Compression(), "none": kgo.NoCompression(), "snappy": kgo.SnappyCompression(), "zstd": kgo.ZstdCompression(),
	} {
		// A batch is compressed only if that makes it smaller.
		at.produce(at.producer(kgo.ProducerBatchCompression(codec)), records(0, logLines(name)[0]+strings.Repeat("\n", 500))...)
	}
	at.drain(into)
	equal(t, "stored", into.messages(),
		[]string{"gzip", "gzip file", "lz4", "many 1", "many 2", "none", "otlp", "shipped", "snappy", "twin", "twin", "two halves", "zstd"})
}

func TestFilesInOnePartitionKeepTheirSources(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	unmarked := func(minute int) string { return "I" + klogTime(minute) + ".000000 1 main.go:10] hello" }
	at.send(unmarked(1), scaleUp(2, "workers"), unmarked(3))
	at.send(unmarked(1), unmarked(2))
	at.drain(into)
	equal(t, "sources", into.column("SELECT toString(source) AS value FROM record_rows ORDER BY line"),
		[]string{"cluster-autoscaler", "cluster-autoscaler", "cluster-autoscaler", "log", "log"})
}

func TestABadMessageIsRejectedAndTheStreamGoesOn(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	at.send("\x00\x01\x02\xff", `{"kind":"Secret","data":{"password":"hunter2"`, "\x1f\x8b\x08 not gzip")
	at.send(`{"log":"far off","time":"9999-01-01T00:00:00Z"}`, `{"log":"long ago","time":"0001-01-02T00:00:00Z"}`)
	at.produce(at.client, &kgo.Record{Value: []byte(logLines("stamped early")[0]), Timestamp: time.UnixMilli(1)})
	at.send(logLines("after")...)
	contains(t, at.drain(into).stderr.String(), "Messages: 7, records: 4, rejected: 3.")
	equal(t, "stored", into.messages(), []string{"after", "far off", "long ago", "stamped early"})
	equal(t, "rejected", into.rows("SELECT origin FROM rejects WHERE reason NOT LIKE '%hunter2%' ORDER BY origin"),
		[]string{at.name + "/0:0", at.name + "/0:1", at.name + "/0:2"})
	equal(t, "committed", at.committed(), 7)
	var listed []struct{ Records, Unrecognized, Rejected int }
	must(t, json.Unmarshal([]byte(run(t, "status", "--inputs", "--format=json", into.flag).stdout.String()), &listed))
	equal(t, "status's records and rejects", []int{listed[0].Records + listed[0].Unrecognized, listed[0].Rejected}, []int{4, 3})
}

func TestOnlyCommittedTransactionsAreStored(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	ann, bob := at.producer(kgo.TransactionalID(at.name+"ann")), at.producer(kgo.TransactionalID(at.name+"bob"))
	begin := func(by *kgo.Client, texts ...string) {
		must(t, by.BeginTransaction())
		for _, line := range logLines(texts...) {
			at.produce(by, records(0, line)...)
		}
	}
	end := func(by *kgo.Client, how kgo.TransactionEndTry) {
		must(t, by.EndTransaction(t.Context(), how))
	}
	settle := func(offset int64) {
		eventually(t, "the markers are written", func() bool {
			ends, _ := at.admin.ListCommittedOffsets(t.Context(), at.name)
			return ends[at.name][0].Offset == offset
		})
	}
	begin(ann, "aborted 1", "aborted 2")
	begin(bob, "kept 1")
	at.send(logLines("kept 2")...)
	end(ann, kgo.TryAbort)
	begin(ann, "kept 3")
	end(bob, kgo.TryCommit)
	end(ann, kgo.TryCommit)
	begin(ann, "aborted 3")
	end(ann, kgo.TryAbort)
	settle(10)
	begin(bob, "open")
	at.drain(into)
	equal(t, "with a transaction open", into.messages(), []string{"kept 1", "kept 2", "kept 3"})

	end(bob, kgo.TryCommit)
	settle(12)
	contains(t, at.drain(into).stderr.String(), "Messages: 1, records: 1, rejected: 0.")
	equal(t, "once it has ended", into.messages(), []string{"kept 1", "kept 2", "kept 3", "open"})
	equal(t, "committed", at.committed(), 12)
}

func TestACompactedTopicIsReadPastItsHoles(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, map[string]*string{
		"cleanup.policy": new("compact"), "segment.ms": new("100"), "min.cleanable.dirty.ratio": new("0"),
	}), embedded(t)
	keyed := func(key, text string) *kgo.Record {
		return &kgo.Record{Key: []byte(key), Value: []byte(logLines(text)[0])}
	}
	// This producer's last batch stays behind, empty.
	at.produce(at.producer(), keyed("a", "old"), keyed("b", "old"))
	at.produce(at.client, keyed("c", "old"), keyed("d", "d"), keyed("e", "old"))
	at.produce(at.client, keyed("a", "a"), keyed("b", "b"), keyed("c", "c"), &kgo.Record{Key: []byte("e")})
	eventually(t, "the topic is compacted", func() bool {
		// Only a new segment lets the cleaner at the last.
		at.produce(at.client, &kgo.Record{Key: []byte("filler")})
		if !realKafka {
			at.broker.fake.Compact()
		}
		reader := at.producer(kgo.ConsumeTopics(at.name))
		defer reader.Close()
		return string(reader.PollRecords(t.Context(), 1).Records()[0].Key) == "d"
	})
	contains(t, at.drain(into).stderr.String(), "rejected: 0.")
	equal(t, "stored", into.messages(), []string{"a", "b", "c", "d"})
}

func TestARetentionGapIsShownByStatus(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	expire := func(before int64) {
		deleted, err := at.admin.DeleteRecords(t.Context(), kadm.Offsets{at.name: {0: {Topic: at.name, At: before}}})
		must(t, err)
		must(t, deleted.Error())
	}
	// What went before the group began is no gap.
	at.send(logLines("0", "1")...)
	expire(1)
	at.drain(into)
	at.send(logLines("2", "3", "4", "5")...)
	expire(5)
	consumer := start(t, at.stream(into)...)
	consumer.awaitPage("/metrics", "backwake_lost_messages_total 3")
	consumer.terminate()
	equal(t, "stored", into.messages(), []string{"1", "5"})
	status := run(t, "status", into.flag).stdout.String()
	contains(t, status, "retention gap: Kafka deleted offsets 2 to 4")
	equal(t, "gaps", strings.Count(status, "retention gap"), 1)
}

func TestARecordThatSpansARestartIsWhole(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	// A broker takes times up to an hour ahead, and this one cannot grow old in the test.
	soon := time.Now().Add(10 * time.Minute)
	at.produce(at.client, &kgo.Record{Timestamp: soon, Value: []byte("2026-05-05T23:00:18.9Z stderr P " + logLines("two ")[0])})
	contains(t, at.drain(into).stderr.String(), "has no end yet")
	at.produce(at.client, &kgo.Record{Timestamp: soon, Value: []byte("2026-05-05T23:00:18.9Z stderr F halves")})
	at.drain(into)
	equal(t, "stored", into.messages(), []string{"two halves"})
}

func TestRetentionDeletesRowsOnceTheyHaveBeenStoredThatLong(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	at.send(logLines("of 2020")...)
	at.drain(into, "--year=2020")
	at.drain(into, "--retention=1d")
	equal(t, "within the retention", into.messages(), []string{"of 2020"})
	start(t, at.stream(into, "--retention=1s")...).await("the row has gone", func() bool { return len(into.messages()) == 0 })
}

func TestWhatComesJustAfterAStreamIsForgottenShows(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	consumer := start(t, at.stream(into)...)
	at.send(logLines("before")...)
	at.awaitCommitted(1)
	run(t, "forget", at.name, into.flag)
	at.send(logLines("after")...)
	at.awaitCommitted(2)
	consumer.terminate()
	equal(t, "shown", into.column("SELECT message AS value FROM records_in(cluster = '*', since = '1970-01-01', until = '2262-01-01')"), []string{"after"})
}
