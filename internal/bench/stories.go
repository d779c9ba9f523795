package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// storyRecords is the size of the stores that `why` is timed on.
const storyRecords = 10_000_000

var storied = []string{profiled, heldOut, "hpa-behavior", "replicaset-scale-down", "lb-membership"}

// subjects finds, in a window, the objects with the most to tell: one of each kind that is there.
const subjects = `SELECT arrayStringConcat(groupArray(subject), ' ') FROM (
	SELECT subject FROM (
		SELECT time, arrayJoin(['deploy/' || namespace || '/' || workload, 'pod/' || namespace || '/' || pod, 'node/' || node]) AS subject
		FROM pod_deletions_in(%[1]s) WHERE owner_kind = 'ReplicaSet'
		UNION ALL SELECT time, 'hpa/' || namespace || '/' || hpa FROM rescales_in(%[1]s)
		UNION ALL SELECT time, arrayJoin(['svc/' || service, 'node/' || members[1]]) FROM lb_changes_in(%[1]s) WHERE notEmpty(members))
	WHERE subject IS NOT NULL GROUP BY subject
	ORDER BY splitByChar('/', assumeNotNull(subject))[1] AS kind, count() DESC, max(time) DESC, subject LIMIT 1 BY kind)`

// stories times why on a large store of every log of each recording.
func (b *bench) stories(ctx context.Context) error {
	header("Stories", "Recording", "Records", "Command", "Time", "Beyond starting the engine", "Peak memory")
	for _, name := range storied {
		if err := b.storiesOf(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) storiesOf(ctx context.Context, name string) error {
	recorded, err := unpack(name, b.work)
	if err != nil {
		return err
	}
	store, records, err := b.storeOfAbout(ctx, recorded, storyRecords)
	if err != nil {
		return err
	}
	defer os.RemoveAll(store)
	found, err := b.subjectsOf(ctx, recorded, store)
	if err != nil {
		return err
	}
	for _, subject := range found {
		results, err := b.compare(ctx, b.backwake("why", subject, "--data", store), b.backwake("sql", "SELECT 1", "--data", store))
		if err != nil {
			return err
		}
		beyond := median(b.runs, func(i int) float64 { return (results[0][i].elapsed - results[1][i].elapsed).Seconds() })
		row(name, strconv.Itoa(records), "`why "+subject+"`", results[0].String(), fmt.Sprintf("%.2f s", beyond), results[0].peak())
	}
	return nil
}

func (b *bench) subjectsOf(ctx context.Context, recorded recording, store string) ([]string, error) {
	lastHour := fmt.Sprintf("cluster = '*', since = '%s', until = '2262-01-01'", recorded.end.Add(-time.Hour).UTC().Format(time.DateTime))
	found, err := b.value(ctx, store, fmt.Sprintf(subjects, lastHour))
	return strings.Fields(found), err
}

// storeOfAbout makes a store of at least so many records, times the scale.
func (b *bench) storeOfAbout(ctx context.Context, recorded recording, wanted float64) (store string, records int, err error) {
	if store, records, err = b.countedStore(ctx, recorded, 1); err != nil {
		return "", 0, err
	}
	if err := os.RemoveAll(store); err != nil {
		return "", 0, err
	}
	return b.countedStore(ctx, recorded, int(wanted*b.scale)/records+2)
}

func (b *bench) countedStore(ctx context.Context, recorded recording, rounds int) (store string, records int, err error) {
	if store, err = b.storeOf(ctx, recorded, rounds); err != nil {
		return "", 0, err
	}
	count, err := b.value(ctx, store, "SELECT count() FROM records")
	if err == nil {
		records, err = strconv.Atoi(count)
	}
	return store, records, err
}
