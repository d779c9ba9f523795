package service_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"backwake/internal/storetest"
)

// realKafka says that the suite runs on Apache Kafka, and not on kfake.
var realKafka = os.Getenv("KAFKA_JARS") != ""

// broker is one Kafka node that creates topics on first write.
type broker struct {
	dir  string
	port int
	fake *kfake.Cluster
	// options are kfake's, beyond the usual.
	options []kfake.Opt
}

var (
	shared      broker
	startShared = sync.OnceValue(func() error {
		shared = broker{dir: filepath.Join(work, "kafka"), port: storetest.FreePort()}
		return shared.start()
	})
	names atomic.Int64
)

// sharedBroker is for tests that do it no harm.
func sharedBroker(t *testing.T) *broker {
	t.Helper()
	must(t, startShared())
	return &shared
}

// newBroker gives a broker that has yet to be started.
func newBroker(t *testing.T) *broker {
	t.Helper()
	b := &broker{dir: t.TempDir(), port: storetest.FreePort()}
	t.Cleanup(b.stop)
	return b
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func (b *broker) start() (err error) {
	if realKafka {
		return b.script("start", strconv.Itoa(b.port))
	}
	b.fake, err = kfake.NewCluster(append(b.options, kfake.Ports(b.port), kfake.AllowAutoTopicCreation(), kfake.DataDir(b.dir))...)
	return err
}

func (b *broker) script(action string, args ...string) error {
	if output, err := exec.Command("../../deploy/kafka/broker.sh", append([]string{action, b.dir}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// kill ends the broker and keeps its messages: by SIGKILL, if it is a process.
func (b *broker) kill(t *testing.T) {
	t.Helper()
	if !realKafka {
		b.fake.Close()
		return
	}
	text, err := os.ReadFile(filepath.Join(b.dir, "pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the broker has gone", func() bool { return !listening(b.port) })
}

func listening(port int) bool {
	conn, err := net.Dial("tcp", loopback(port))
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (b *broker) stop() {
	if b.fake != nil {
		b.fake.Close()
	} else if b.dir != "" && realKafka {
		_ = b.script("stop") // Nothing is left to do about a failure.
	}
}

// secure starts the broker with a listener that wants a client certificate and a
// login, and returns its address and a topic that can be read there.
func (b *broker) secure(t *testing.T, pem certificate, user, password string) (address string, at *topic) {
	t.Helper()
	if !realKafka {
		b.options = []kfake.Opt{
			kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pem.pair}, ClientCAs: pem.pool, ClientAuth: tls.RequireAndVerifyClientCert}), kfake.EnableSASL(),
			kfake.Superuser("PLAIN", user, password), kfake.Superuser("SCRAM-SHA-256", user, password), kfake.Superuser("SCRAM-SHA-512", user, password),
		}
		must(t, b.start())
		return loopback(b.port), b.topic(t, 1, nil, pem.login(user, password)...)
	}
	address, controller := loopback(storetest.FreePort()), loopback(storetest.FreePort())
	must(t, os.WriteFile(filepath.Join(b.dir, "extra.properties"), fmt.Appendf(nil, `
listeners=PLAINTEXT://%s,SASL_SSL://%s,CONTROLLER://%s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
controller.quorum.voters=1@%[3]s
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=%q;
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.keystore.location=%s
ssl.truststore.type=PEM
ssl.truststore.location=%s
`, loopback(b.port), address, controller, user, password, pem.withKey, pem.alone), 0o600))
	must(t, b.start())
	at = b.topic(t, 1, nil)
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := at.admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: user, Mechanism: mechanism, Iterations: 4096, Password: password}})
		must(t, err)
		must(t, altered.Error())
	}
	return address, at
}

// topic is a topic of one test, whose name is also that of its consumer group.
type topic struct {
	t      *testing.T
	broker *broker
	name   string
	client *kgo.Client
	admin  *kadm.Client
}

func (b *broker) topic(t *testing.T, partitions int32, configs map[string]*string, options ...kgo.Opt) *topic {
	t.Helper()
	at := &topic{t: t, broker: b, name: fmt.Sprint("topic-", names.Add(1))}
	at.client = at.producer(options...)
	at.admin = kadm.NewClient(at.client)
	at.create(partitions, configs)
	return at
}

func (at *topic) producer(options ...kgo.Opt) *kgo.Client {
	at.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(loopback(at.broker.port)), kgo.DefaultProduceTopic(at.name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(50 * time.Millisecond), kgo.UnknownTopicRetries(-1),
	}, options...)...)
	must(at.t, err)
	at.t.Cleanup(client.Close)
	return client
}

func (at *topic) create(partitions int32, configs map[string]*string) {
	at.t.Helper()
	_, err := at.admin.CreateTopic(at.t.Context(), partitions, 1, configs, at.name)
	must(at.t, err)
	eventually(at.t, "the topic has leaders", func() bool {
		ends, err := at.admin.ListEndOffsets(at.t.Context(), at.name)
		return err == nil && ends.Error() == nil && len(ends[at.name]) == int(partitions)
	})
}

// send writes one message for each value to the first partition.
func (at *topic) send(values ...string) {
	at.t.Helper()
	at.produce(at.client, records(0, values...)...)
}

func (at *topic) produce(by *kgo.Client, records ...*kgo.Record) {
	at.t.Helper()
	ctx, cancel := context.WithTimeout(at.t.Context(), patience)
	defer cancel()
	must(at.t, by.ProduceSync(ctx, records...).FirstErr())
}

func records(partition int32, values ...string) []*kgo.Record {
	list := make([]*kgo.Record, len(values))
	for i, value := range values {
		list[i] = &kgo.Record{Partition: partition, Value: []byte(value)}
	}
	return list
}

// committed sums the group's offsets. It is negative if the broker does not answer.
func (at *topic) committed() (sum int64) {
	offsets, err := at.admin.FetchOffsets(at.t.Context(), at.name)
	if err != nil {
		return -1
	}
	offsets.Each(func(offset kadm.OffsetResponse) { sum += offset.At })
	return sum
}

func (at *topic) awaitCommitted(want int64) {
	at.t.Helper()
	eventually(at.t, fmt.Sprint("the group has committed ", want, " offsets"), func() bool { return at.committed() == want })
}

// members counts the group's members, once it is at rest.
func (at *topic) members() int {
	groups, err := at.admin.DescribeGroups(at.t.Context(), at.name)
	if group := groups[at.name]; err == nil && (group.State == "Stable" || group.State == "Empty") {
		return len(group.Members)
	}
	return -1
}

func (at *topic) awaitMembers(want int) {
	at.t.Helper()
	eventually(at.t, fmt.Sprint("the group has ", want, " members"), func() bool { return at.members() == want })
}

func (at *topic) exists(name string) bool {
	at.t.Helper()
	topics, err := at.admin.ListTopics(at.t.Context())
	must(at.t, err)
	return topics.Has(name)
}

// stream is the command line that reads the topic into a store.
func (at *topic) stream(into *clickHouse, flags ...string) []string {
	return append([]string{
		"stream", "--brokers", loopback(at.broker.port), "--topics", at.name, "--group", at.name, "--listen", "127.0.0.1:0", "--format", "json", into.flag,
	}, flags...)
}

// drain reads all that the topic holds.
func (at *topic) drain(into *clickHouse, flags ...string) *process {
	at.t.Helper()
	return run(at.t, at.stream(into, append(flags, "--until-caught-up")...)...)
}
