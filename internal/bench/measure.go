package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// sample is one timed run.
type sample struct {
	elapsed time.Duration
	// cpu is the machine's, since the engine's is not counted as its command's.
	cpu time.Duration
	// peak is the command's own memory and enginePeak its children's, in bytes.
	peak, enginePeak int64
	disk             int64
}

// contender does the measured work once, from a clean start.
type contender func(context.Context) (sample, error)

// samples is one contender's runs, in order.
type samples []sample

// compare runs the contenders in turn, again and again, so that a slow minute
// of the machine falls on all of them.
func (b *bench) compare(ctx context.Context, contenders ...contender) ([]samples, error) {
	all := make([]samples, len(contenders))
	for range b.runs {
		for i, run := range contenders {
			one, err := run(ctx)
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], one)
		}
	}
	return all, nil
}

func median(n int, value func(int) float64) float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	slices.Sort(values)
	return (values[(n-1)/2] + values[n/2]) / 2
}

func (s samples) seconds() float64 {
	return median(len(s), func(i int) float64 { return s[i].elapsed.Seconds() })
}

func (s samples) String() string { return fmt.Sprintf("%.2f s", s.seconds()) }

// over is the median of the paired ratios of s's time to other's.
func (s samples) over(other samples) string {
	return fmt.Sprintf("%.2f×", median(len(s), func(i int) float64 { return s[i].elapsed.Seconds() / other[i].elapsed.Seconds() }))
}

func (s samples) peak() string {
	return size(slices.MaxFunc(s, func(a, b sample) int { return int(a.peak - b.peak) }).peak)
}

func size(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/megabyte) }

// timed runs a command to its end and watches its memory.
func timed(command *exec.Cmd) (sample, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	var result sample
	start, busy := time.Now(), busyTime()
	if err := command.Start(); err != nil {
		return result, err
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-tick:
			result.peak = max(result.peak, peakMemory(command.Process.Pid))
			for _, child := range children(command.Process.Pid) {
				result.enginePeak = max(result.enginePeak, peakMemory(child))
			}
		case err := <-done:
			result.elapsed = time.Since(start)
			result.cpu = busyTime() - busy
			if err != nil {
				return result, fmt.Errorf("%s: %w: %s", command, err, &stderr)
			}
			return result, nil
		}
	}
}

// busyTime is how long the cores have worked, or 0 where that is not known.
func busyTime() time.Duration {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0
	}
	stat, _ := proc.Stat()
	total := stat.CPUTotal
	return time.Duration((total.User + total.Nice + total.System + total.IRQ + total.SoftIRQ) * float64(time.Second))
}

// peakMemory gives 0 for a process that has just ended.
func peakMemory(pid int) int64 {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus()
	return int64(status.VmHWM)
}

func children(pid int) []int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	var pids []int
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			pids = append(pids, child)
		}
	}
	return pids
}

// backwake is a contender that runs one command line.
func (b *bench) backwake(args ...string) contender {
	return func(ctx context.Context) (sample, error) {
		command := exec.CommandContext(ctx, b.binary, args...)
		command.Stdout = io.Discard
		return timed(command)
	}
}

// value runs a query that gives one value.
func (b *bench) value(ctx context.Context, store, query string) (string, error) {
	command := exec.CommandContext(ctx, b.binary, "sql", "--data", store, "--format", "csv", query)
	command.Stderr = os.Stderr
	output, err := command.Output()
	_, value, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return value, err
}

func diskUsage(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total, err
}

func wantLines(who string, got string, want int64) error {
	if got != strconv.FormatInt(want, 10) {
		return fmt.Errorf("%s stored %s lines of %d", who, got, want)
	}
	return nil
}
