package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// form is one way in which users hold a log.
type form struct {
	label string
	// make writes it; the corpus's size is that of the text, before any compression.
	make func(log corpus, megabytes float64) (corpus, error)
}

func (b *bench) forms() []form {
	replayed := func(recording, file string) func(corpus, float64) (corpus, error) {
		return func(_ corpus, megabytes float64) (corpus, error) {
			recorded, err := unpack(recording, b.work)
			if err != nil {
				return corpus{}, err
			}
			return recorded.sized(file, b.path("replayed"), b.megabytes(megabytes))
		}
	}
	return []form{
		{"klog", func(log corpus, _ float64) (corpus, error) { return log, nil }},
		{"gzip", compressed(func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })},
		{"zstd", compressed(func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) })},
		{"10,000 files", func(log corpus, _ float64) (corpus, error) { return split(log, 10_000) }},
		{"CRI", enveloped("%[1]s stderr F %[2]s\n")},
		{"Docker JSON", enveloped(`{"log":%[3]s,"stream":"stderr","time":"%[1]s"}` + "\n")},
		{"Fluent Bit", enveloped(`{"time":"%[1]s","stream":"stderr","_p":"F","log":%[3]s,"kubernetes":{"pod_name":"ca-0","namespace_name":"kube-system","container_name":"cluster-autoscaler"}}` + "\n")},
		{"Kubernetes audit", replayed(heldOut, auditLog)},
		{"Events, JSON", replayed(heldOut, "events.json")},
		{"Events, YAML", replayed(heldOut, "../other-forms/events.yaml")},
		{"Cloud Logging JSON", replayed("lb-membership", "gcp-audit.synthetic.json")},
	}
}

// inputs times the import of each form, at a size and at ten times it.
func (b *bench) inputs(ctx context.Context) error {
	header("Import by form", "Form", "Small", "Time", "Large", "Time", "Rate", "Peak memory")
	for _, form := range b.forms() {
		cells := []string{form.label}
		var input corpus
		var results []samples
		for _, megabytes := range []float64{20, 200} {
			log, err := b.corpusOf(heldOut, autoscalerLog, megabytes)
			if err == nil {
				input, err = form.make(log, megabytes)
			}
			if err == nil {
				results, err = b.compare(ctx, func(ctx context.Context) (sample, error) {
					defer os.RemoveAll(b.path("store"))
					return b.backwake("import", "--data", b.path("store"), input.path)(ctx)
				})
			}
			if err != nil {
				return err
			}
			cells = append(cells, fmt.Sprint(input.bytes/megabyte, " MB"), results[0].String())
		}
		row(append(cells, fmt.Sprintf("%.0f MB/s", float64(input.bytes)/megabyte/results[0].seconds()), results[0].peak())...)
	}
	return nil
}

// enveloped writes each line by a format of its time, the line and the line as a JSON string.
func enveloped(format string) func(corpus, float64) (corpus, error) {
	return func(log corpus, _ float64) (corpus, error) {
		return log.transform(log.path+".wrapped", func(w io.Writer, line []byte) error {
			quoted, _ := json.Marshal(string(line) + "\n") // A string always encodes.
			_, err := fmt.Fprintf(w, format, log.timeOf(line).Format(time.RFC3339Nano), line, quoted)
			return err
		})
	}
}

func compressed(compressor func(io.Writer) (io.WriteCloser, error)) func(corpus, float64) (corpus, error) {
	return func(log corpus, _ float64) (corpus, error) {
		text, err := os.ReadFile(log.path)
		if err != nil {
			return log, err
		}
		log.path += ".packed"
		_, err = writeCorpus(log.path, log.end, func(w io.Writer) error {
			packer, err := compressor(w)
			if err != nil {
				return err
			}
			_, err = packer.Write(text)
			return errors.Join(err, packer.Close())
		})
		return log, err
	}
}

// split cuts a log into a folder of files.
func split(log corpus, files int) (corpus, error) {
	text, err := os.ReadFile(log.path)
	log.path += ".split"
	if err = errors.Join(err, os.RemoveAll(log.path), os.Mkdir(log.path, 0o700)); err != nil {
		return log, err
	}
	lines := slices.Collect(bytes.Lines(text))
	for i := range files {
		path := filepath.Join(log.path, fmt.Sprintf("%05d.log", i))
		part := bytes.Join(lines[i*len(lines)/files:(i+1)*len(lines)/files], nil)
		if err := errors.Join(os.WriteFile(path, part, 0o600), os.Chtimes(path, log.end, log.end)); err != nil {
			return log, err
		}
	}
	return log, nil
}
