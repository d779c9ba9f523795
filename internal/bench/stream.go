package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
)

// topic is a topic of one partition, which kcat makes by writing to it.
type topic struct {
	*bench
	name string
}

func (b *bench) newTopic() topic { return topic{b, "bench-" + rand.Text()} }

// send writes each line as a message.
func (t topic) send(ctx context.Context, lines io.Reader) error {
	kcat := exec.CommandContext(ctx, "kcat", "-P", "-b", t.brokers, "-t", t.name)
	kcat.Stdin = lines
	if said, err := kcat.CombinedOutput(); err != nil {
		return fmt.Errorf("kcat, which needs a broker from `make kafka-up`: %w: %s", err, said)
	}
	return nil
}

func (b *bench) topicOf(ctx context.Context, input corpus) (topic, error) {
	file, err := os.Open(input.path)
	if err != nil {
		return topic{}, err
	}
	defer file.Close()
	made := b.newTopic()
	return made, made.send(ctx, file)
}

// consumer is a running `backwake stream`, in a group of its own.
type consumer struct {
	*exec.Cmd
	problems, notices io.Reader
}

func (t topic) consume(ctx context.Context, store string, flags ...string) (c consumer, err error) {
	c.Cmd = exec.CommandContext(ctx, t.binary, slices.Concat([]string{
		"stream", "--brokers", t.brokers, "--topics", t.name, "--group", rand.Text(), "--data", store, "--listen", "127.0.0.1:0", "--format", "json",
	}, flags)...)
	if c.problems, err = c.StdoutPipe(); err != nil {
		return c, err
	}
	if c.notices, err = c.StderrPipe(); err != nil {
		return c, err
	}
	return c, c.Start()
}

func (c consumer) kill() {
	_ = c.Process.Kill()
	_ = c.Wait() // It says only that the process was killed.
}

// awaitLine returns what follows a text in the first line that holds it.
func awaitLine(lines *bufio.Reader, text string) (string, error) {
	for {
		line, err := lines.ReadString('\n')
		if _, rest, found := strings.Cut(line, text); found {
			return strings.TrimSpace(rest), nil
		} else if err != nil {
			return "", fmt.Errorf("stream did not print %q: %w", text, err)
		}
	}
}

// streamed times a topic until its rows are stored, which is where import stops.
func (t topic) streamed(input corpus) contender {
	return func(ctx context.Context) (result sample, err error) {
		store, start := t.path(rand.Text()), time.Now()
		defer os.RemoveAll(store)
		c, err := t.consume(ctx, store, "--until-caught-up")
		if err != nil {
			return result, err
		}
		_, err = awaitLine(bufio.NewReader(c.notices), "Stopped reading.")
		result.elapsed, result.peak = time.Since(start), peakMemory(c.Process.Pid)
		c.kill()
		stored, readErr := t.value(ctx, store, "SELECT count() FROM records")
		return result, errors.Join(err, readErr, wantLines("stream", stored, input.lines))
	}
}

func (b *bench) streamRate(ctx context.Context) error {
	header("Streaming, a line to a message", "Corpus", "Messages", "import", "stream", "Share of import's rate", "Peak memory")
	for _, file := range []string{autoscalerLog, auditLog} {
		input, err := b.corpusOf(heldOut, file, 300)
		if err != nil {
			return err
		}
		sent, err := b.topicOf(ctx, input)
		if err != nil {
			return err
		}
		results, err := b.compare(ctx, b.imported(input), sent.streamed(input))
		if err != nil {
			return err
		}
		row(fmt.Sprintf("%s, %d MB", file, input.bytes/megabyte), fmt.Sprint(input.lines),
			results[0].String(), results[1].String(), results[0].over(results[1]), results[1].peak())
	}
	return nil
}

// streamMemory follows a consumer, which also correlates, through a long backlog.
func (b *bench) streamMemory(ctx context.Context) error {
	const steps = 10
	input, err := b.corpusOf(heldOut, autoscalerLog, 1500)
	if err != nil {
		return err
	}
	sent, err := b.topicOf(ctx, input)
	if err != nil {
		return err
	}
	c, err := sent.consume(ctx, b.path("store"))
	if err != nil {
		return err
	}
	defer c.kill()
	go io.Copy(io.Discard, c.problems) //nolint:errcheck // It ends with the process.
	metrics, err := awaitLine(bufio.NewReader(c.notices), "Metrics are at ")
	if err != nil {
		return err
	}
	header("Streaming, the most memory in each tenth", "Messages", "backwake", "Engine")
	for step, stored := int64(1), int64(0); step <= steps; step++ {
		var own, engine int64
		for first := true; first || stored < input.lines*step/steps; first = false {
			time.Sleep(100 * time.Millisecond)
			if stored, err = storedMessages(metrics); err != nil {
				return err
			}
			own, engine = max(own, residentMemory(c.Process.Pid)), max(engine, residentMemory(children(c.Process.Pid)...))
		}
		row(fmt.Sprint(stored), size(own), size(engine))
	}
	return nil
}

func storedMessages(metrics string) (int64, error) {
	response, err := http.Get(metrics)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return 0, err
	}
	return int64(families["backwake_messages_total"].GetMetric()[0].GetCounter().GetValue()), nil
}

func residentMemory(pids ...int) (total int64) {
	for _, pid := range pids {
		if process, err := procfs.NewProc(pid); err == nil {
			stat, _ := process.Stat()
			total += int64(stat.ResidentMemory())
		}
	}
	return total
}

// streamLatency times problems from the sending of their last line. Each follows
// the one before at once, so it may find the consumer busy or resting.
func (b *bench) streamLatency(ctx context.Context) error {
	recorded, err := unpack(heldOut, b.work)
	if err != nil {
		return err
	}
	header("Streaming, from a record to its problem", "The store holds", "Median", "Longest")
	for _, rounds := range []int{1, historyRounds} {
		store, err := b.storeOf(ctx, recorded, rounds)
		if err != nil {
			return err
		}
		waits, err := b.latencies(ctx, store, recorded.end)
		if err != nil {
			return err
		}
		slices.SortFunc(waits, func(a, b sample) int { return int(a.elapsed - b.elapsed) })
		row(fmt.Sprintf("%d minutes of a cluster that flaps", rounds*int(roundLength.Minutes())), waits.String(), waits[len(waits)-1:].String())
	}
	return nil
}

func (b *bench) latencies(ctx context.Context, store string, after time.Time) (waits samples, err error) {
	live := b.newTopic()
	if err := live.send(ctx, strings.NewReader("start\n")); err != nil {
		return nil, err
	}
	c, err := live.consume(ctx, store, "--year", fmt.Sprint(after.Year()))
	if err != nil {
		return nil, err
	}
	defer c.kill()
	problems := bufio.NewReader(c.problems)
	for trial := range 1 + 4*b.runs {
		group, start := fmt.Sprintf("pool-%d-", trial), time.Now()
		if err := live.send(ctx, twoCycles(group, after.Add(time.Duration(1+trial)*2*time.Minute))); err != nil {
			return nil, err
		}
		if _, err := awaitLine(problems, `"subject":"`+group); err != nil {
			return nil, err
		}
		waits = append(waits, sample{elapsed: time.Since(start)})
	}
	// The first includes the consumer's start.
	return waits[1:], nil
}

// twoCycles is the least that the autoscaler logs of a group that flaps.
func twoCycles(group string, from time.Time) io.Reader {
	var lines strings.Builder
	for cycle := range 2 {
		at := from.Add(time.Duration(cycle) * time.Minute)
		fmt.Fprintf(&lines, "I%s 1 scale_down.go:938] Scale-down: removing empty node %s%d\n", at.Format(headerLayout), group, cycle)
		fmt.Fprintf(&lines, "I%s 1 scale_up.go:533] Final scale-up plan: [{%sa 26->27 (max: 30)}]\n", at.Add(30*time.Second).Format(headerLayout), group)
	}
	return strings.NewReader(lines.String())
}
