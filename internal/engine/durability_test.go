package engine

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAcknowledgedInsertsSurviveKill(t *testing.T) {
	const batchRows = 1000
	dir := t.TempDir()
	acknowledged := 0
	for round := range 3 {
		e := open(t, Options{Dir: dir})
		db := connect(t, e, e.Owner())
		db.run(createTable...)
		insert := func() error {
			return db.Exec(t.Context(), "INSERT INTO backwake.t SELECT ? FROM numbers(?)", acknowledged, batchRows)
		}
		check(t, insert())
		acknowledged++

		engine := e.child
		time.AfterFunc(time.Duration(round+1)*40*time.Millisecond, func() { _ = engine.Kill() })
		// A kill between two inserts fails neither: the pool dials a new engine.
		for e.child == engine && insert() == nil {
			acknowledged++
		}
		check(t, e.Close())
	}
	e := open(t, Options{Dir: dir})
	db := connect(t, e, e.Owner())
	db.expect(fmt.Sprintf("SELECT uniqExact(n) FROM backwake.t WHERE n < %d", acknowledged), fmt.Sprint(acknowledged))
	db.expect(fmt.Sprintf("SELECT count() %% %d FROM backwake.t", batchRows), "0")
}

func TestStoreOnAFullDiskCanBeRead(t *testing.T) {
	const script = `mount -t tmpfs -o size=20m none "$1" || exit
		"$0" "$1/store" "$2" "$3" 'INSERT INTO backwake.t VALUES (1)' || exit
		cat /dev/zero >"$1/filler"
		"$0" "$1/store" 'SELECT throwIf(count() != 1) FROM backwake.t' && echo readable
		"$0" "$1/store" 'INSERT INTO backwake.t VALUES (2)'`
	out := inMountNamespace(t, script, t.TempDir(), createTable[0], createTable[1])
	if !strings.Contains(out, "readable") || !strings.Contains(out, "code: 243") {
		t.Errorf("want a read and then a refused insert, got:\n%s", out)
	}
}

// ClickHouse does not delete merged-away parts as it stops, so a short import has
// to ask. It has no statement for that but the side effect of this one.
func TestDroppingAnAbsentPartitionDeletesMergedParts(t *testing.T) {
	e := open(t, Options{Dir: t.TempDir()})
	db := connect(t, e, e.Owner())
	db.run(createTable...)
	db.run("INSERT INTO backwake.t VALUES (1)", "INSERT INTO backwake.t VALUES (2)", "OPTIMIZE TABLE backwake.t FINAL",
		"SYSTEM WAIT LOADING PARTS backwake.t", "ALTER TABLE backwake.t DROP PARTITION ID 'none'")
	check(t, e.Close())
	if parts := partDirs(e.dir); len(parts) != 1 {
		t.Errorf("parts on disk: %v", parts)
	}
}

// partDirs lists the parts that backwake.t has on disk, merged away or not.
func partDirs(h home) []string {
	return must(filepath.Glob(h.path(dataDir + "/store/*/*/all_*")))
}
