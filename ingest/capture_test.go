package ingest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"backwake/ingest"
	"backwake/internal/storetest"
)

func TestACopiedTableIsDatedByTheLogsBesideIt(t *testing.T) {
	recording := storetest.Recording(t, "flap-descheduler")
	log, table := filepath.Join(recording, "input", "cluster-autoscaler.log"), filepath.Join(recording, "other-forms", "events.txt")
	copied := recordedAt.Add(49 * time.Hour)
	if err := os.Chtimes(table, copied, copied); err != nil {
		t.Fatal(err)
	}
	const actions = "SELECT (SELECT count() FROM scale_ups), (SELECT count() FROM node_removals), (SELECT max(time) FROM kube_events) < '2027-01-02 18:02:00'"

	db := storetest.Open(t)
	storetest.Import(t, db, ingest.Options{}, table, log)
	same(t, "scale-ups, removals, and whether the Events moved", storetest.Rows(t, db, actions), []string{"5\t5\t1"})
	again := storetest.Import(t, db, ingest.Options{}, table).Inputs[0]
	if !again.Known || !strings.Contains(again.Assumptions[0], "fit the dated records, 2027-01-02T18:01:") {
		t.Errorf("importing it again gave %+v", again)
	}

	storetest.Import(t, db, capturedAt(copied), table)
	same(t, "with --captured-at", storetest.Rows(t, db, actions), []string{"10\t10\t0"})
}

func TestOneReusedNodeNameMovesNoTable(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "ca.log", "I0505 10:00:00.000000       1 actuator.go:1] Scale-down: removing empty node \"ip-10-0-0-1\"\n")
	write(t, folder, "events.txt", "LAST SEEN   TYPE     REASON      OBJECT             MESSAGE\n"+
		"90s         Normal   ScaleDown   node/ip-10-0-0-1   marked the node as toBeDeleted/unschedulable\n")
	same(t, "removals", storetest.Rows(t, storetest.Load(t, folder), "SELECT toDate(time) FROM node_removals ORDER BY time"), []string{"2026-05-05", "2026-06-01"})
}
