package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/cenkalti/backoff/v5"

	"backwake/internal/engine"
)

const victoriaLogsModule = "github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs@v1.52.2"

// findVictoriaLogs builds it if it is not on the PATH.
func findVictoriaLogs(ctx context.Context) (string, error) {
	if path, err := exec.LookPath("victoria-logs"); err == nil {
		return path, nil
	}
	dir, err := filepath.Abs(filepath.Join(".cache", "bin"))
	if err != nil {
		return "", err
	}
	install := exec.CommandContext(ctx, "go", "install", victoriaLogsModule)
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+dir), os.Stderr
	return filepath.Join(dir, "victoria-logs"), install.Run()
}

// victoriaLogs times a running server from the first byte to the flush. The
// fields are the query string that names the message and the time.
func (b *bench) victoriaLogs(binary string, lines corpus, fields string) contender {
	return func(ctx context.Context) (result sample, err error) {
		dir := b.newPath("victoria-logs")
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return result, err
		}
		addr := listener.Addr().String()
		_ = listener.Close() // It only chose the port.
		server := exec.CommandContext(ctx, binary, "-httpListenAddr="+addr, "-storageDataPath="+dir, "-retentionPeriod=100y", "-futureRetention=100y")
		if err := server.Start(); err != nil {
			return result, err
		}
		result.elapsed, err = feedVictoriaLogs(ctx, "http://"+addr, lines, fields)
		if err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			return result, err
		}
		result.disk, err = diskUsage(dir)
		return result, err
	}
}

func feedVictoriaLogs(ctx context.Context, server string, lines corpus, fields string) (time.Duration, error) {
	_, err := backoff.Retry(ctx, func() ([]byte, error) { return post(ctx, server+"/health", nil) }, backoff.WithMaxElapsedTime(time.Minute))
	if err != nil {
		return 0, err
	}
	file, err := os.Open(lines.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	start := time.Now()
	if _, err := post(ctx, server+"/insert/jsonline?"+fields, file); err != nil {
		return 0, err
	}
	if _, err := post(ctx, server+"/internal/force_flush", nil); err != nil {
		return 0, err
	}
	elapsed := time.Since(start)

	answer, err := post(ctx, server+"/select/logsql/query?query="+url.QueryEscape("* | count() as lines"), nil)
	var count struct{ Lines string }
	if err = errors.Join(err, json.Unmarshal(answer, &count)); err != nil {
		return 0, err
	}
	return elapsed, wantLines("VictoriaLogs", count.Lines, lines.lines)
}

func post(ctx context.Context, url string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/stream+json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, answer)
	}
	return answer, err
}

const (
	plainTable = `CREATE TABLE lines (
		time DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)), level LowCardinality(String), caller LowCardinality(String), message String CODEC(ZSTD(1))
	) ENGINE = MergeTree PARTITION BY toYYYYMM(time) ORDER BY time`
	plainInsert = `INSERT INTO lines
		SELECT toDateTime64OrZero(concat('2026-', g[2], '-', g[3], ' ', g[4]), 6, 'UTC'), g[1], g[5], g[6]
		FROM (SELECT extractGroups(line, '^([IWEF])(\\d\\d)(\\d\\d) (\\S+) +\\d+ (\\S+)\\] (.*)') AS g FROM file({path:String}, LineAsString))`
)

// clickHouseAlone loads klog with one statement on the same engine, its start
// and stop included as they are for backwake.
func (b *bench) clickHouseAlone(log corpus) contender {
	return func(ctx context.Context) (result sample, err error) {
		dir := b.newPath("clickhouse")
		var lines uint64
		start := time.Now()
		err = withEngine(ctx, engine.Options{Dir: dir}, func(conn clickhouse.Conn) error {
			return errors.Join(
				conn.Exec(ctx, "CREATE DATABASE bench"), conn.Exec(ctx, "USE bench"), conn.Exec(ctx, plainTable),
				conn.Exec(ctx, plainInsert, clickhouse.Named("path", log.path)),
				conn.QueryRow(ctx, "SELECT count() FROM lines").Scan(&lines))
		})
		result.elapsed = time.Since(start)
		return result, errors.Join(err, wantLines("ClickHouse", fmt.Sprint(lines), log.lines))
	}
}

// bareEngine starts a throwaway engine, pings it and stops it.
func bareEngine(ctx context.Context) (sample, error) {
	start := time.Now()
	err := withEngine(ctx, engine.Options{Scratch: true}, func(conn clickhouse.Conn) error { return conn.Ping(ctx) })
	return sample{elapsed: time.Since(start)}, err
}

func withEngine(ctx context.Context, opts engine.Options, use func(clickhouse.Conn) error) error {
	running, err := engine.Open(ctx, opts)
	if err != nil {
		return err
	}
	conn, err := clickhouse.Open(&clickhouse.Options{
		Auth:         clickhouse.Auth{Username: running.Owner().User, Password: running.Owner().Password},
		DialContext:  func(ctx context.Context, _ string) (net.Conn, error) { return running.Dial(ctx) },
		MaxOpenConns: 1, MaxIdleConns: 1,
	})
	if err == nil {
		err = errors.Join(use(conn), conn.Close())
	}
	return errors.Join(err, running.Close())
}

// lnav indexes the log and prints its last line.
func (b *bench) lnav(log corpus) contender {
	return func(ctx context.Context) (sample, error) {
		command := exec.CommandContext(ctx, "lnav", "-n", "-c", ":goto -1", log.path)
		command.Env, command.Stdout = append(os.Environ(), "HOME="+b.work), io.Discard
		return timed(command)
	}
}
