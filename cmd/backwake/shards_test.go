package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/internal/storetest"
	"backwake/queries"
)

// A shard parses the filters that are pushed down to it anew, so a query can fail there alone.
func TestEveryCommandReadsTwoShardsAsOneServer(t *testing.T) {
	server := []string{"--clickhouse", storetest.DSN(t)}
	shards := []string{"--clickhouse", storetest.Cluster(t, 2, 1, "")[0].Native, "--clickhouse-cluster", storetest.ClusterName}
	undated := storetest.File(t, "describe.txt", "Name: web\nNamespace: shop\nReference: Deployment/web\nMin replicas: 1\nMax replicas: 5\nDeployment pods: 2 current / 2 desired\n")
	commands := [][]string{{"import", "--cluster", "hpa-behavior", undated}}
	for _, name := range []string{"flap-descheduler", "hpa-behavior", "lb-membership", "replicaset-scale-down"} {
		commands = append(commands, []string{"import", "--cluster", name, filepath.Join(storetest.Recording(t, name), "input")})
	}
	commands = append(commands,
		[]string{"report", "--format", "json"},
		[]string{"report", "--since", "2027-01-02T17:55:00Z", "--cluster", "flap-descheduler", "--redact"},
		[]string{"why", "deploy/web", "-n", "shop", "--cluster", "flap-descheduler"},
		[]string{"why", "node/workers-zdwc9"},
		[]string{"why", "hpa/billing"},
		[]string{"status"},
		[]string{"search", `"Evicted pod"`, "--context", "1"},
	)
	for _, saved := range queries.SavedQueries() {
		commands = append(commands, []string{"query", saved.Name})
	}
	for _, args := range commands {
		want, got := backwake(t, "", slices.Concat(args, server)...), backwake(t, "", slices.Concat(args, shards)...)
		if want.status != exitDone || got.status != exitDone {
			t.Errorf("%q: one server said %q, and two shards %q", args, want.stderr, got.stderr)
		} else if diff := cmp.Diff(want.stdout, got.stdout); diff != "" {
			t.Errorf("%q (-one server +two shards):\n%.2000s", args, diff)
		}
	}
}
