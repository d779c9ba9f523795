package ingest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"backwake/ingest"
	"backwake/internal/storetest"
	"backwake/schema"
)

// discard is a sink that keeps nothing, so that only reading is measured.
type discard struct{}

func (discard) Write(context.Context, *schema.Batch) error     { return nil }
func (discard) Commit(context.Context, []schema.Input) error   { return nil }
func (discard) Inputs(context.Context) ([]schema.Input, error) { return nil, nil }

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure imports a path and returns the CPU time for each byte of its text,
// which is expansion times longer than it is in the file.
func measure(b *testing.B, path string, expansion float64) float64 {
	var bytes uint64
	start := cpuTime(b)
	for b.Loop() {
		result, err := ingest.Import(b.Context(), discard{}, []string{path}, ingest.Options{})
		if err != nil || result.Err() != nil {
			b.Fatal(err, result.Err())
		}
		for _, input := range result.Inputs {
			bytes += input.Bytes
		}
	}
	perByte := float64(cpuTime(b)-start) / float64(bytes) / expansion
	b.ReportMetric(1000/perByte, "MB/cpu-s")
	return perByte
}

// BenchmarkForms gives the cost of a byte of text in each form, as a multiple of
// the cost in plain klog.
func BenchmarkForms(b *testing.B) {
	const size = 96 << 20
	var klog float64
	log := autoscalerLog(b)
	run := func(name string, content func() string) {
		b.Run(name, func(b *testing.B) {
			expansion := 1.0
			if name == "CloudWatch subscription" {
				expansion = float64(len(subscription(log))) / float64(len(lambda(subscription(log))))
			}
			perByte := measure(b, write(b, b.TempDir(), "input", content()), expansion)
			if name == "klog" {
				klog = perByte
			}
			if klog > 0 {
				b.ReportMetric(perByte/klog, "x-klog")
			}
		})
	}
	for _, form := range forms {
		run(form.name, func() string {
			text, copies := form.render(log), size/len(plain(log))
			switch form.name {
			case "zip", "tar.gz":
				return form.render(slices.Repeat(log, copies))
			case "UTF-16":
				return text + strings.Repeat(text[2:], copies)
			case "Cloud Logging YAML":
				copies /= 8
			}
			return strings.Repeat(text, copies)
		})
	}
	recording := storetest.Recording(b, "flap-descheduler")
	for _, name := range []string{"input/audit.log", "input/events.json", "input/objects.json", "other-forms/events-wide.txt", "other-forms/events.yaml"} {
		run(filepath.Base(name), func() string {
			text := contentOf(b, recording, name)
			return strings.Repeat(text, size/2/len(text))
		})
	}
}

func BenchmarkSmallFiles(b *testing.B) {
	folder, log := b.TempDir(), autoscalerLog(b)
	for i := range 10_000 {
		write(b, folder, fmt.Sprint(i%100, "/", i), plain(log[i%4000:][:10])+klogLine(i))
	}
	measure(b, folder, 1)
}
