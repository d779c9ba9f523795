package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"backwake/queries"
)

// historyRounds is half a day of a cluster that flaps without pause.
const historyRounds = 36

// history times every command that reads a store, on a history and on ten times it.
func (b *bench) history(ctx context.Context) error {
	recorded, err := unpack(heldOut, b.work)
	if err != nil {
		return err
	}
	rounds := max(int(historyRounds*b.scale), 4)
	var stores, sizes [2]string
	for i, n := range []int{rounds, 10 * rounds} {
		if stores[i], err = b.storeOf(ctx, recorded, n); err != nil {
			return err
		}
		if sizes[i], err = b.value(ctx, stores[i], "SELECT count() FROM records"); err != nil {
			return err
		}
	}
	// Both histories end with the same round.
	node, err := b.value(ctx, stores[0], "SELECT argMax(node, time) FROM node_removals")
	if err != nil {
		return err
	}
	lastHour := recorded.end.Add(-time.Hour).Format(time.RFC3339)
	commands := []command{
		{"report --since 1h", []string{"report", "--since", lastHour}},
		{"why node/…", []string{"why", "node/" + node}},
		{"status", []string{"status"}},
		{"search, one hour", []string{"search", `"Final scale-up plan" since=` + lastHour}},
		{"search, one node", []string{"search", "node=" + node}},
	}
	for _, format := range []string{"text", "json", "markdown", "html"} {
		commands = append(commands, command{"report --format " + format, []string{"report", "--format", format}})
	}
	commands = append(commands, command{"report --redact", []string{"report", "--redact"}})
	commands = slices.Concat(commands, viewCommands(), savedQueryCommands())

	header("Reading a store", "Command", sizes[0]+" records", sizes[1]+" records", "Growth")
	for _, c := range commands {
		results, err := b.compare(ctx,
			b.backwake(slices.Concat(c.args, []string{"--data", stores[0]})...),
			b.backwake(slices.Concat(c.args, []string{"--data", stores[1]})...))
		if err != nil {
			return err
		}
		row("`"+c.label+"`", results[0].String(), results[1].String(), results[1].over(results[0]))
	}
	return nil
}

type command struct {
	label string
	args  []string
}

func viewCommands() (commands []command) {
	for _, view := range queries.ViewNames() {
		commands = append(commands, command{"sql: " + view, []string{"sql", "SELECT count() FROM " + view + " WHERE NOT ignore(*)"}})
	}
	return commands
}

// storeOf imports a replay of every log of a recording.
func (b *bench) storeOf(ctx context.Context, recorded recording, rounds int) (string, error) {
	// More at once could fill the disk with logs.
	const roundsAtOnce = 2500
	store := b.path(fmt.Sprint("store-", rounds))
	for left := rounds; left > 0; left -= roundsAtOnce {
		now := min(left, roundsAtOnce)
		if err := b.importRounds(ctx, recorded, store, now, left-now); err != nil {
			return store, err
		}
	}
	return store, nil
}

func (b *bench) importRounds(ctx context.Context, recorded recording, store string, rounds, later int) error {
	logs := b.path("logs")
	defer os.RemoveAll(logs)
	err := fs.WalkDir(os.DirFS(recorded.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && (filepath.Ext(name) == ".log" || name == "events.json") {
			_, err = recorded.roundsBefore(name, filepath.Join(logs, name), rounds, later)
		}
		return err
	})
	if err == nil {
		_, err = b.backwake("import", "--data", store, logs)(ctx)
	}
	return err
}

func savedQueryCommands() (commands []command) {
	for _, saved := range queries.SavedQueries() {
		commands = append(commands, command{"query " + saved.Name, []string{"query", saved.Name}})
	}
	return commands
}
