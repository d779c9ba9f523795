package scenario

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// world is one cluster as it is played out. Its methods write what each
// controller logs when something happens.
type world struct {
	Spec
	random *rand.Rand
	lines  map[Source][]line
	clocks map[Source]time.Duration
	events []event
	// scan, boot and unneeded are the autoscaler's and the cloud's timers.
	scan, boot, unneeded time.Duration
	// descheduler is the CronJob that runs it, and runs its Jobs by their minute.
	descheduler *workload
	runs        map[time.Time]*run
	agent       *workload
	serial      int
}

type line struct {
	at   time.Time
	text string
}

func newWorld(spec Spec) *world {
	w := &world{
		Spec: spec, random: rand.New(rand.NewPCG(spec.Seed, 1)),
		lines: map[Source][]line{}, clocks: map[Source]time.Duration{}, runs: map[time.Time]*run{},
		scan: 10 * time.Second, unneeded: 10 * time.Minute,
	}
	w.boot = w.between(50*time.Second, 2*time.Minute)
	if spec.Period < 10*time.Minute {
		w.scan, w.boot, w.unneeded = 3*time.Second, 35*time.Second, 30*time.Second
	}
	for _, source := range Sources() {
		w.clocks[source] = w.between(-spec.Skew/2, spec.Skew/2)
	}
	w.descheduler = w.newWorkload("CronJob", "kube-system", "ops-descheduler")
	w.agent = w.newWorkload("DaemonSet", "kube-system", "node-agent")
	w.startAutoscaler()
	return w
}

// tick is the time at which the cause of a cycle acts.
func (w *world) tick(cycle int) time.Time {
	return w.Start.Add(time.Duration(cycle+1) * w.Period)
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)+1))
}

// soon is a moment later, as one controller answers another.
func (w *world) soon(at time.Time) time.Time {
	return at.Add(w.between(5*time.Millisecond, 60*time.Millisecond))
}

// letters draws the random part of a name.
func (w *world) letters(n int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	name := make([]byte, n)
	for i := range name {
		name[i] = alphabet[w.random.IntN(len(alphabet))]
	}
	return string(name)
}

func (w *world) uid() string {
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", w.random.Uint32(), w.random.IntN(1<<16), w.random.IntN(1<<12), w.random.IntN(1<<12), w.random.Int64N(1<<48))
}

// clock gives a time as a source sees it.
func (w *world) clock(source Source, at time.Time) time.Time { return at.Add(w.clocks[source]) }

func (w *world) write(source Source, at time.Time, text string) {
	w.lines[source] = append(w.lines[source], line{at, text})
}

func (w *world) klog(source Source, at time.Time, caller, format string, args ...any) {
	header := w.clock(source, at).Format("I0102 15:04:05.000000")
	w.write(source, at, fmt.Sprintf("%s       1 %s] %s", header, caller, fmt.Sprintf(format, args...)))
}

func (w *world) files() map[Source][]byte {
	w.finishRuns()
	files := map[Source][]byte{Events: w.eventList()}
	for source, lines := range w.lines {
		slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
		var text bytes.Buffer
		for _, line := range lines {
			text.WriteString(line.text)
			text.WriteByte('\n')
		}
		files[source] = text.Bytes()
	}
	return files
}
