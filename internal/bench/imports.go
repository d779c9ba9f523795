package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"backwake/internal/scenario"
)

const (
	// The code is profiled on the first recording, and never on the second.
	profiled = "flap-descheduler"
	heldOut  = "flap-cronjob-decoy"

	autoscalerLog = "cluster-autoscaler.log"
	auditLog      = "audit.log"
)

// imported imports a corpus into a new store, and checks that every line is there.
func (b *bench) imported(input corpus) contender {
	return func(ctx context.Context) (sample, error) {
		store := b.newPath("store")
		result, err := b.backwake("import", "--data", store, input.path)(ctx)
		if err != nil {
			return result, err
		}
		if result.disk, err = diskUsage(store); err != nil {
			return result, err
		}
		stored, err := b.value(ctx, store, "SELECT count() FROM records WHERE source != 'unrecognized'")
		return result, errors.Join(err, wantLines("backwake", stored, input.lines))
	}
}

func (b *bench) corpusOf(name, file string, megabytes float64) (corpus, error) {
	recorded, err := unpack(name, b.work)
	if err != nil {
		return corpus{}, err
	}
	return recorded.sized(file, b.path(file), b.megabytes(megabytes))
}

func (b *bench) imports(ctx context.Context) error {
	victoriaLogs, err := findVictoriaLogs(ctx)
	if err != nil {
		return err
	}
	header("Import", "Corpus", "backwake", "VictoriaLogs", "Speed-up", "ClickHouse alone", "Speed-up", "Disk", "VictoriaLogs' disk", "Smaller", "Peak memory")
	for _, test := range []struct {
		label string
		audit bool
		make  func() (corpus, error)
	}{
		{"klog", false, func() (corpus, error) { return b.corpusOf(profiled, autoscalerLog, 420) }},
		{"klog, held out", false, func() (corpus, error) { return b.corpusOf(heldOut, autoscalerLog, 420) }},
		{"klog, 1,000 nodes (synthetic)", false, func() (corpus, error) { return b.largeCluster(420) }},
		{"audit", true, func() (corpus, error) { return b.corpusOf(profiled, auditLog, 315) }},
		{"audit, held out", true, func() (corpus, error) { return b.corpusOf(heldOut, auditLog, 315) }},
	} {
		input, err := test.make()
		if err != nil {
			return err
		}
		contenders := []contender{b.imported(input), b.victoriaLogs(victoriaLogs, input, "_time_field=stageTimestamp&_msg_field=requestURI")}
		if !test.audit {
			wrapped, err := input.wrapped()
			if err != nil {
				return err
			}
			contenders = []contender{b.imported(input), b.victoriaLogs(victoriaLogs, wrapped, ""), b.clickHouseAlone(input)}
		}
		results, err := b.compare(ctx, contenders...)
		if err != nil {
			return err
		}
		ours, theirs := results[0], results[1]
		alone, overAlone := "", ""
		if !test.audit {
			alone, overAlone = results[2].String(), results[2].over(ours)
		}
		row(fmt.Sprintf("%s, %d MB", test.label, input.bytes/megabyte), ours.String(), theirs.String(), theirs.over(ours), alone, overAlone,
			size(ours[0].disk), size(theirs[0].disk), fmt.Sprintf("%.2f×", float64(theirs[0].disk)/float64(ours[0].disk)), ours.peak())
	}
	return nil
}

func (b *bench) explains(ctx context.Context) error {
	if _, err := exec.LookPath("lnav"); err != nil {
		return errors.New("lnav is not on the PATH; install Debian's package lnav")
	}
	header("Explain", "Input", "backwake", "Peer", "Peer's time", "backwake's time over the peer's", "Peak memory")
	for _, name := range []string{profiled, heldOut} {
		log, err := b.corpusOf(name, autoscalerLog, 420)
		if err != nil {
			return err
		}
		results, err := b.compare(ctx, b.backwake("explain", log.path), b.lnav(log))
		if err != nil {
			return err
		}
		row(fmt.Sprintf("%s, %d MB", name, log.bytes/megabyte), results[0].String(), "lnav indexing", results[1].String(), results[0].over(results[1]), results[0].peak())
	}
	// Short runs vary the most, and cost the least.
	often := *b
	often.runs *= 5
	results, err := often.compare(ctx, b.backwake("explain", "examples/flapping-paste.txt"), bareEngine)
	if err != nil {
		return err
	}
	row("the paste", results[0].String(), "engine start and stop", results[1].String(), results[0].over(results[1]), results[0].peak())
	return nil
}

// huge streams a very long log into a store and reports on all of it.
func (b *bench) huge(ctx context.Context) error {
	recorded, err := unpack(heldOut, b.work)
	if err != nil {
		return err
	}
	one, err := recorded.rounds(autoscalerLog, b.path("one.log"), 1)
	if err != nil {
		return err
	}
	header("Whole history", "Records", "Import", "Peak memory", "Report", "Peak memory", "Engine's peak")
	for _, records := range []int64{b.records / 10, b.records} {
		rounds := int(records / one.lines)
		log, err := recorded.rounds(autoscalerLog, b.path(autoscalerLog), rounds)
		if err != nil {
			return err
		}
		store := b.path(fmt.Sprint("store-", records))
		imported, err := b.backwake("import", "--data", store, log.path)(ctx)
		if err != nil {
			return err
		}
		reported, err := b.backwake("report", "--data", store)(ctx)
		if err != nil {
			return err
		}
		row(fmt.Sprintf("%d (%d MB)", log.lines, log.bytes/megabyte), imported.elapsed.Round(time.Second/10).String(), size(imported.peak),
			reported.elapsed.Round(time.Second/10).String(), size(reported.peak), size(reported.enginePeak))
	}
	return nil
}

// largeCluster is the autoscaler log of a made-up cluster of 1,000 nodes.
func (b *bench) largeCluster(megabytes float64) (corpus, error) {
	spec := scenario.Spec{
		Seed: 1, Start: time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC), Period: 30 * time.Minute, Cycles: 2,
		Nodes: 1000, Bystanders: 20, Verbose: true,
		Groups: []scenario.Group{{Cause: scenario.ByDescheduler, Placeholders: true}},
	}
	twoCycles := len(scenario.Generate(spec).Files[scenario.Autoscaler])
	spec.Cycles++
	perCycle := len(scenario.Generate(spec).Files[scenario.Autoscaler]) - twoCycles
	spec.Cycles = 2 + max(0, int(b.megabytes(megabytes))-twoCycles)/perCycle
	end := spec.Start.Add(time.Duration(spec.Cycles+3) * spec.Period)
	return writeCorpus(b.path(autoscalerLog), end, func(w io.Writer) error {
		_, err := w.Write(scenario.Generate(spec).Files[scenario.Autoscaler])
		return err
	})
}
