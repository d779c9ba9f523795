package engine

import (
	"fmt"
	"os"
	"strconv"
	"testing"
)

func TestVersionIsTheLibrarys(t *testing.T) {
	e := open(t, Options{Scratch: true})
	connect(t, e, e.Reader()).expect("SELECT version()", Version)
}

func TestSurroundingsDoNotMatter(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("TZ", "Asia/Tokyo")
	t.Setenv("CLICKHOUSE_USER", "nobody")
	check(t, os.WriteFile("config.xml", []byte("<broken"), privateFile))

	e := open(t, Options{Dir: `relative 'a' "b" &%#? é`})
	db := connect(t, e, e.Owner())
	db.run(createTable...)
	db.run("INSERT INTO backwake.t VALUES (1)")
	db.expect("SELECT timezone()", "UTC")
}

func TestOnlyADurableStoreSyncs(t *testing.T) {
	for _, scratch := range []bool{false, true} {
		e := open(t, Options{Dir: t.TempDir(), Scratch: scratch})
		db := connect(t, e, e.Owner())
		count := func() string {
			return db.value("SELECT sum(value) FROM system.events WHERE event IN ('FileSync', 'DirectorySync')")
		}
		for _, statement := range []string{
			createTable[0], createTable[1],
			"CREATE VIEW backwake.v AS SELECT 1",
			"INSERT INTO backwake.t VALUES (1)",
			"OPTIMIZE TABLE backwake.t FINAL",
		} {
			before := count()
			db.run(statement)
			if synced := count() != before; synced == scratch {
				t.Errorf("scratch = %t, but synced = %t in %s", scratch, synced, statement)
			}
		}
	}
}

func TestSmallPartsAreMergedAndTheirFilesDeleted(t *testing.T) {
	const parts = 40
	e := open(t, Options{Dir: t.TempDir()})
	db := connect(t, e, e.Owner())
	db.run(createTable...)
	db.run(fmt.Sprintf(`INSERT INTO backwake.t SELECT number FROM numbers(%d)
		SETTINGS max_block_size = 1, min_insert_block_size_rows = 1, max_insert_threads = 1`, parts))
	db.expect("SELECT max(max_block_number) FROM system.parts", strconv.Itoa(parts))
	eventually(t, "few parts are left on disk", func() bool {
		return len(partDirs(e.dir)) < parts/2
	})
}

func TestLargeQueriesSpillAndHugeOnesFailAlone(t *testing.T) {
	const codeMemoryLimit = 241
	e := open(t, Options{Scratch: true, ExtraConfig: "<max_server_memory_usage>1500000000</max_server_memory_usage>"})
	first := e.child
	db := connect(t, e, e.Owner())
	const wide = "(SELECT concat(toString(number), repeat('x', 1000)) AS s FROM numbers(600000))"
	const narrowBlocks = " SETTINGS max_block_size = 4096, max_threads = 2"

	db.run("SELECT sum(length(s)) FROM (SELECT s FROM "+wide+" GROUP BY s)"+narrowBlocks,
		"INSERT INTO FUNCTION null('s String') SELECT s FROM "+wide+" ORDER BY s"+narrowBlocks)
	db.expect("SELECT count() FROM system.events WHERE event IN ('ExternalAggregationWritePart', 'ExternalSortWritePart')", "2")

	err := db.Exec(t.Context(), "SELECT length(groupArray(repeat(toString(number), 1000))) FROM system.numbers"+narrowBlocks)
	if errorCode(err) != codeMemoryLimit {
		t.Errorf("a query without bounds: %v", err)
	}
	db.expect("SELECT 1", "1")
	if e.child != first {
		t.Error("the engine had to be restarted")
	}
}

func TestMemoryIsCapped(t *testing.T) {
	e := open(t, Options{Scratch: true})
	connect(t, e, e.Owner()).expect("SELECT getServerSetting('max_server_memory_usage') BETWEEN 1 AND 3 * exp2(30)", "1")
}

func TestEnginesCanBeShards(t *testing.T) {
	far := open(t, Options{Scratch: true})
	farDB := connect(t, far, far.Owner())
	farDB.run(createTable...)

	near := open(t, Options{Scratch: true, ExtraConfig: fmt.Sprintf(`
		<remote_servers><far><shard><replica>
			<host>127.0.0.1</host><port>%d</port><user>%s</user><password>%s</password>
		</replica></shard></far></remote_servers>`,
		must(far.ports(t.Context())).native, far.Owner().User, far.Owner().Password)})
	nearDB := connect(t, near, near.Owner())
	nearDB.run(createTable[0],
		"CREATE TABLE backwake.everywhere (n UInt64) ENGINE = Distributed(far, backwake, t)",
		"INSERT INTO backwake.everywhere SETTINGS distributed_foreground_insert = 1 VALUES (5)")
	farDB.expect("SELECT n FROM backwake.t", "5")
	connect(t, near, near.Reader()).expect("SELECT n FROM backwake.everywhere", "5")
}
