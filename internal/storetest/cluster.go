package storetest

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"backwake/internal/engine"
)

// ClusterName is the name of every cluster that Cluster starts.
const ClusterName = "spread"

// Node is a server of a cluster. Closing it takes it down.
type Node struct {
	*engine.Engine
	// Native and HTTP are DSNs, with a login that every node takes.
	Native, HTTP string
}

// Cluster runs engines as the servers of a cluster, and lists them shard by shard.
// Replicas need the configuration to name a ZooKeeper.
func Cluster(t testing.TB, shards, replicas int, config string) []Node {
	t.Helper()
	var ports []int
	var layout strings.Builder
	for range shards {
		layout.WriteString("<shard><internal_replication>true</internal_replication>")
		for range replicas {
			ports = append(ports, FreePort())
			fmt.Fprintf(&layout, "<replica><host>127.0.0.1</host><port>%d</port><user>shared</user><password>secret</password></replica>", ports[len(ports)-1])
		}
		layout.WriteString("</shard>")
	}
	nodes := make([]Node, len(ports))
	for i, port := range ports {
		nodes[i] = startNode(t, port, fmt.Sprintf("%s<remote_servers><%s>%s</%[2]s></remote_servers>", config, ClusterName, &layout))
	}
	return nodes
}

func startNode(t testing.TB, port int, config string) Node {
	t.Helper()
	running, err := engine.Open(t.Context(), engine.Options{
		Scratch: true, HTTP: true, ExtraConfig: fmt.Sprintf("<tcp_port>%d</tcp_port>%s", port, config),
		ExtraUsers: "<shared><password>secret</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile></shared>",
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Close() })
	httpAddress, err := running.HTTPAddr(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return Node{running, fmt.Sprintf("clickhouse://shared:secret@127.0.0.1:%d/spread", port), "http://shared:secret@" + httpAddress + "/spread"}
}

// FreePort finds a loopback port that nothing listens on.
func FreePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
