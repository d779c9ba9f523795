package service_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var faultCount = flag.Int("faults", len(faults), "how many faults TestFaultsLoseAndDoubleNothing causes")

const (
	loadPartitions = 4
	// The load is a burst of messages in each pause, one of them a scale-up.
	loadBurst = 100
	loadPause = 50 * time.Millisecond
)

// trial is a group of consumers under load.
type trial struct {
	*topic
	into      *server
	consumers []*process
	// sent counts the messages that the broker has acknowledged.
	sent atomic.Int64
}

var faults = []struct {
	name  string
	cause func(*trial)
}{
	{"a consumer joins", (*trial).join},
	{"a consumer is killed", func(r *trial) { r.join(); r.oldest().kill() }},
	{"a consumer is killed between storing and committing", func(r *trial) {
		// With one consumer, it is that one whose write goes unanswered.
		r.shrink()
		r.loseAnswer(swallowAnswers)
		r.oldest().kill()
		r.into.answers.Store(passAnswers)
		r.join()
	}},
	{"ClickHouse is killed", func(r *trial) { r.into.kill() }},
	{"an acknowledgement is lost", func(r *trial) { r.loseAnswer(cutAnswer) }},
	{"the broker is killed", func(r *trial) { r.broker.kill(r.t); must(r.t, r.broker.start()) }},
	{"consumers leave", func(r *trial) { r.join(); r.shrink() }},
}

func (r *trial) join() {
	consumer := start(r.t, r.stream(r.into.clickHouse)...)
	consumer.awaitNotice("/metrics")
	r.consumers = append(r.consumers, consumer)
}

func (r *trial) oldest() *process {
	oldest := r.consumers[0]
	r.consumers = r.consumers[1:]
	oldest.await("its turn came", func() bool { return true })
	return oldest
}

func (r *trial) shrink() {
	for len(r.consumers) > 1 {
		r.oldest().terminate()
	}
}

func (r *trial) loseAnswer(how int32) {
	before := r.into.unanswered.Load()
	r.into.answers.Store(how)
	eventually(r.t, "an acknowledgement is lost", func() bool { return r.into.unanswered.Load() > before })
}

// load sends numbered messages until the context ends.
func (r *trial) load(ctx context.Context) {
	for burst := 0; ctx.Err() == nil; burst++ {
		var batch []*kgo.Record
		for i := range loadBurst {
			line := logLines(fmt.Sprint("message ", burst, " ", i))[0]
			if i == 0 {
				line = scaleUp(burst, fmt.Sprint("group-", burst))
			}
			batch = append(batch, records(int32((burst+i)%loadPartitions), line)...)
		}
		if err := r.client.ProduceSync(r.t.Context(), batch...).FirstErr(); err != nil {
			r.t.Error(err)
			return
		}
		r.sent.Add(loadBurst)
		time.Sleep(loadPause)
	}
}

// recover waits until messages that were sent after the call have been committed.
func (r *trial) recover() {
	goal := r.sent.Load() + 2*loadBurst
	r.consumers[0].await("the group has caught up", func() bool { return r.committed() >= goal })
}

func TestFaultsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	own := newBroker(t)
	must(t, own.start())
	r := &trial{topic: own.topic(t, loadPartitions, nil), into: newServer(t, nil)}
	ctx, stopLoad := context.WithCancel(t.Context())
	var loading sync.WaitGroup
	t.Cleanup(loading.Wait)
	loading.Go(func() { r.load(ctx) })
	r.join()

	random, order := rand.New(rand.NewPCG(1, 2)), slices.Clone(faults)
	for i := range *faultCount {
		if i%len(order) == 0 {
			random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		}
		r.recover()
		time.Sleep(time.Duration(random.Int64N(int64(time.Second / 2))))
		t.Logf("at %d messages, %s", r.sent.Load(), order[i%len(order)].name)
		order[i%len(order)].cause(r)
	}
	r.recover()
	stopLoad()
	loading.Wait()
	r.awaitCommitted(r.sent.Load())
	r.shrink()
	r.oldest().terminate()

	sent, repeats := int(r.sent.Load()), r.into.repeats()
	t.Logf("%d faults, %d messages, %d repeated insertions", *faultCount, sent, repeats)
	equal(t, "records, distinct records, scale-ups and rejects",
		r.into.rows("SELECT count(), uniqExact(message), (SELECT count() FROM scale_ups), (SELECT count() FROM rejects) FROM records"),
		[]string{fmt.Sprintf("%d\t%[1]d\t%d\t0", sent, sent/loadBurst)})
	equal(t, "rows on disk", r.into.number("SELECT count() FROM record_rows FINAL"), sent)
	if repeats == 0 {
		t.Error("nothing came twice, so the faults proved nothing")
	}
}
