// Bench measures backwake beside its peers, on the same data and cores in one
// run, and prints Markdown. docs/performance.md explains the figures.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"backwake/internal/engine"
)

// bench is one run's settings and scratch space.
type bench struct {
	binary  string
	brokers string
	work    string
	runs    int
	scale   float64
	records int64
}

type section struct {
	name string
	run  func(*bench, context.Context) error
}

var sections = []section{
	{"import", (*bench).imports},
	{"explain", (*bench).explains},
	{"history", (*bench).history},
	{"inputs", (*bench).inputs},
	{"stories", (*bench).stories},
	{"reports", (*bench).reports},
	{"clouds", (*bench).clouds},
	{"huge", (*bench).huge},
	{"profile", (*bench).profile},
	{"stream-rate", (*bench).streamRate},
	{"stream-latency", (*bench).streamLatency},
	{"stream-memory", (*bench).streamMemory},
}

func main() {
	engine.RunIfChild()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.binary, "backwake", "bin/backwake", "the binary to measure")
	flag.StringVar(&b.brokers, "brokers", "127.0.0.1:9092", "the Kafka broker of the stream sections")
	flag.IntVar(&b.runs, "runs", 5, "runs of each measurement")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the size of every corpus")
	flag.Int64Var(&b.records, "records", 100_000_000, "records in the huge section")
	only := flag.String("only", "import,explain,history,inputs", "the sections to run; the others are stories, reports, clouds, huge, profile, stream-rate, stream-latency and stream-memory")
	flag.Parse()

	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, section := range sections {
		if slices.Contains(strings.Split(*only, ","), section.name) {
			if err := b.inScratch(ctx, section); err != nil {
				return fmt.Errorf("%s: %w", section.name, err)
			}
		}
	}
	return nil
}

func (b *bench) inScratch(ctx context.Context, section section) (err error) {
	if b.work, err = os.MkdirTemp("", "backwake-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.work)
	return section.run(b, ctx)
}

func (b *bench) path(name string) string { return filepath.Join(b.work, name) }

// newPath names a folder for one run. It stays until the section ends, since ext4 is
// slow to make files where it has just freed some.
func (b *bench) newPath(name string) string { return b.path(name + "-" + rand.Text()) }

func (b *bench) megabytes(n float64) int64 { return int64(n * b.scale * megabyte) }

// header starts a Markdown table.
func header(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
