package store

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"backwake/queries"
)

// localSuffix ends the name of the table that holds one shard's rows.
const localSuffix = "_local"

// durableSettings put a write on disk before it is acknowledged, and a merge
// before its sources are deleted. The embedded engine has them in its configuration.
const durableSettings = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1"

// layout is how the tables are spread. The zero value is one server.
type layout struct {
	cluster, database string
	nodes             []node
	// here is the node that statements are being written for.
	here node
}

// node is a server of a cluster.
type node struct {
	Host  string `ch:"host_name"`
	Port  int    `ch:"port"`
	Shard int    `ch:"shard_num"`
	// Replicas counts the servers of the shard.
	Replicas int `ch:"replicas"`
}

func (n node) address() string { return net.JoinHostPort(n.Host, strconv.Itoa(n.Port)) }

// layout looks up a cluster's servers. The empty name gives one server.
func (s *Store) layout(ctx context.Context, cluster string) (layout, error) {
	if cluster == "" {
		return layout{}, nil
	}
	nodes, err := queries.Select[node](ctx, s.reader, `
		SELECT host_name, port, shard_num, count() OVER (PARTITION BY shard_num) AS replicas
		FROM system.clusters WHERE cluster = {name:String} ORDER BY shard_num, replica_num`, clickhouse.Named("name", cluster))
	if err != nil {
		return layout{}, fmt.Errorf("read system.clusters: %w", err)
	}
	if len(nodes) == 0 {
		return layout{}, fmt.Errorf("ClickHouse has no cluster named %q; give --clickhouse-cluster a name from system.clusters", cluster)
	}
	return layout{cluster: cluster, database: s.login.Auth.Database, nodes: nodes}, nil
}

// onEach connects to every server in turn. Unlike ON CLUSTER, that needs no
// Keeper and no macros, and a server that is down is an error at once.
func (s *Store) onEach(ctx context.Context, spread layout, use func(layout, driver.Conn) error) error {
	if spread.cluster == "" {
		return use(spread, s.conn)
	}
	for _, spread.here = range spread.nodes {
		conn, err := s.connectTo(ctx, spread.here)
		if err != nil {
			return fmt.Errorf("cannot use %s of the ClickHouse cluster %s (%w); each server must take the login in --clickhouse", spread.here.address(), spread.cluster, err)
		}
		err = use(spread, conn)
		conn.Close()
		if err != nil {
			return fmt.Errorf("%s: %w", spread.here.address(), err)
		}
	}
	return nil
}

func (s *Store) connectTo(ctx context.Context, server node) (driver.Conn, error) {
	login := *s.login
	if login.TLS != nil {
		// The servers may talk to each other in the clear, but the login must not.
		var port uint16
		if err := s.conn.QueryRow(ctx, "SELECT getServerPort('tcp_port_secure')").Scan(&port); err != nil {
			return nil, err
		}
		server.Port = int(port)
	}
	login.Protocol, login.Addr, login.Compression = clickhouse.Native, []string{server.address()}, nil
	if err := createDatabase(ctx, login); err != nil {
		return nil, err
	}
	return open(login, nil)
}

var createTable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)CREATE TABLE IF NOT EXISTS (\w+) (\(.*\)) ENGINE = (\w+)(?:\((\w+)\))?(.*?)(?:\sSETTINGS (.*))?$`)
})

// adapt turns a statement of a migration into those that a server needs: a table
// that is synced and, on a cluster, is one shard under a Distributed table.
func (l layout) adapt(statement string) []string {
	found := createTable().FindStringSubmatch(statement)
	if found == nil {
		return []string{statement}
	}
	name, columns, engine, keys := found[1], found[2], found[3], found[5]
	arguments, settings := strings.Fields(found[4]), list(found[6], durableSettings)
	if l.here.Replicas > 1 {
		path := fmt.Sprintf("/clickhouse/tables/%s/%d/%s/%s", l.cluster, l.here.Shard, l.database, name)
		engine, arguments = "Replicated"+engine, append([]string{literal(path), literal(l.here.address())}, arguments...)
		// Keys tell rows apart. Hashes of blocks would drop those imported again after forget.
		settings = list(settings, "replicated_deduplication_window = 0")
	}
	local := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s %s ENGINE = %s(%s)%s SETTINGS %s", l.local(name), columns, engine, list(arguments...), keys, settings)
	if l.cluster == "" {
		return []string{local}
	}
	// The copies of a row must meet on one shard.
	shardKey := "cityHash64(id)"
	if strings.Contains(columns, " input UInt64") {
		shardKey = "input"
	}
	return []string{local, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s %s ENGINE = Distributed(%s)",
		name, columns, list(literal(l.cluster), literal(l.database), literal(l.local(name)), shardKey))}
}

// local names the table that holds a server's own rows.
func (l layout) local(table string) string {
	if l.cluster == "" {
		return table
	}
	return table + localSuffix
}

func list(items ...string) string { return strings.TrimPrefix(strings.Join(items, ", "), ", ") }

func literal(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
