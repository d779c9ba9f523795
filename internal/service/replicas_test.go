package service_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"backwake/internal/storetest"
)

// startZooKeeper returns the configuration that names it to ClickHouse.
func startZooKeeper(t *testing.T) string {
	t.Helper()
	if !realKafka {
		t.Skip("ZooKeeper needs Java; run make test-kafka")
	}
	port := storetest.FreePort()
	settings := storetest.File(t, "zoo.cfg", fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false\nforceSync=no\n", t.TempDir(), port))
	java := exec.CommandContext(t.Context(), "java", "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-cp", os.Getenv("KAFKA_JARS")+"/*", "org.apache.zookeeper.server.ZooKeeperServerMain", settings)
	must(t, java.Start())
	t.Cleanup(func() { _ = java.Wait() })
	eventually(t, "ZooKeeper serves", func() bool {
		conn, err := net.Dial("tcp", loopback(port))
		if err != nil {
			return false
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		fmt.Fprint(conn, "srvr")
		status, _ := io.ReadAll(conn)
		return strings.Contains(string(status), "Mode: standalone")
	})
	return fmt.Sprintf("<zookeeper><node><host>127.0.0.1</host><port>%d</port></node></zookeeper>", port)
}

// The embedded engine cannot copy parts, so these replicas never reach a quorum.
func TestReplicatedTablesAreMadeAndNeedAQuorum(t *testing.T) {
	t.Parallel()
	nodes := storetest.Cluster(t, 1, 2, startZooKeeper(t))
	at := sharedBroker(t).topic(t, 2, nil)
	at.produce(at.client, append(records(0, logLines("one")...), records(1, logLines("two")...)...)...)
	var consumers []*process
	for _, node := range nodes {
		consumers = append(consumers, start(t, at.stream(onCluster(node.Native), "--clickhouse-cluster", storetest.ClusterName)...))
	}
	for _, consumer := range consumers {
		consumer.awaitNotice("less than requested quorum (2/2)")
	}
	equal(t, "committed", at.committed(), 0)
	for _, node := range nodes {
		server := onCluster(node.Native).open(t)
		equal(t, "tables with two replicas", server.column("SELECT table AS value FROM system.replicas WHERE total_replicas = 2 ORDER BY value"),
			server.column("SELECT concat(name, '_local') AS value FROM system.tables WHERE engine = 'Distributed' ORDER BY value"))
	}
}
