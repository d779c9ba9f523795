package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
)

// reports runs each command that reads a whole history once, on every log of each recording and on ten times as much.
func (b *bench) reports(ctx context.Context) error {
	header("Whole history", "Recording", "Records", "Commands", "The slowest", "Its time", "Highest peak memory", "Engine's highest")
	for _, name := range storied {
		recorded, err := unpack(name, b.work)
		if err != nil {
			return err
		}
		for _, wanted := range []float64{storyRecords / 10, storyRecords} {
			if err := b.reportsOf(ctx, name, recorded, wanted); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (b *bench) reportsOf(ctx context.Context, name string, recorded recording, wanted float64) error {
	store, records, err := b.storeOfAbout(ctx, recorded, wanted)
	if err != nil {
		return err
	}
	defer os.RemoveAll(store)
	subjects, err := b.subjectsOf(ctx, recorded, store)
	if err != nil {
		return err
	}
	var stories []command
	for _, subject := range subjects {
		stories = append(stories, command{"why " + subject, []string{"why", subject, "--since", "2000-01-01"}})
	}
	for _, group := range []struct {
		label    string
		commands []command
	}{
		{"report", []command{{"report", []string{"report", "--format", "json"}}}},
		{"views and saved queries", slices.Concat(viewCommands(), savedQueryCommands())},
		{"why --since", stories},
	} {
		var worst sample
		var slowest string
		for _, c := range group.commands {
			got, err := b.backwake(slices.Concat(c.args, []string{"--data", store})...)(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", c.label, err)
			}
			if got.elapsed > worst.elapsed {
				worst.elapsed, slowest = got.elapsed, c.label
			}
			worst.peak, worst.enginePeak = max(worst.peak, got.peak), max(worst.enginePeak, got.enginePeak)
		}
		row(name, strconv.Itoa(records), group.label, "`"+slowest+"`", samples{worst}.String(), size(worst.peak), size(worst.enginePeak))
	}
	return nil
}
