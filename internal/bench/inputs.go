package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"backwake/internal/forms"
)

// shape is one way in which users hold their evidence.
type shape struct {
	label string
	// make writes it. The corpus's size is that of its text, before any compression.
	make func(megabytes float64) (corpus, error)
}

func (b *bench) shapes() []shape {
	var all []shape
	for _, form := range forms.All {
		all = append(all, shape{form.Name, b.rendered(form)})
	}
	all = append(all,
		shape{"10,000 files", func(megabytes float64) (corpus, error) {
			log, err := b.corpusOf(heldOut, autoscalerLog, megabytes)
			if err != nil {
				return log, err
			}
			return split(log, 10_000)
		}},
		shape{"Events, JSON", b.replayed(heldOut, "events.json")},
		shape{"Events, YAML", b.replayed(heldOut, "../other-forms/events.yaml")},
		shape{"kubectl get events", b.replayed(heldOut, "../other-forms/events.txt")},
		shape{"kubectl get events -o wide", b.replayed(heldOut, "../other-forms/events-wide.txt")},
		shape{"kubectl describe", b.replayed("hpa-behavior", "../other-forms/hpa-final-describe.txt")},
		shape{"Objects, JSON", b.replayed(heldOut, "objects.json")},
	)
	return append(all, b.auditShapes()...)
}

func (b *bench) auditShapes() []shape {
	return []shape{
		{"Kubernetes audit", b.replayed(heldOut, auditLog)},
		{"Cloud Audit Logs", b.replayed("lb-membership", "gcp-audit.synthetic.json")},
		{"CloudTrail", b.cloudTrail},
	}
}

// inputs measures the import of each shape, the engine's work included.
func (b *bench) inputs(ctx context.Context) error {
	const megabytes = 100
	header("Import by form", "Form", "Text", "Rate", "Per CPU second", "CPU for a byte, over klog's", "Peak memory")
	var klog float64
	for _, shape := range b.shapes() {
		input, err := shape.make(megabytes)
		if err != nil {
			return err
		}
		results, err := b.compare(ctx, func(ctx context.Context) (sample, error) {
			defer os.RemoveAll(b.path("store"))
			return b.backwake("import", "--data", b.path("store"), input.path)(ctx)
		})
		if err != nil {
			return err
		}
		runs, text := results[0], float64(input.bytes)/megabyte
		perSecond := text / median(len(runs), func(i int) float64 { return runs[i].cpu.Seconds() })
		if klog == 0 {
			klog = perSecond
		}
		row(shape.label, size(input.bytes), fmt.Sprintf("%.0f MB/s", text/runs.seconds()),
			fmt.Sprintf("%.0f MB", perSecond), fmt.Sprintf("%.1f×", klog/perSecond), runs.peak())
	}
	return nil
}

// clouds sets a gigabyte of each cloud's audit log against one of Kubernetes'.
func (b *bench) clouds(ctx context.Context) error {
	shapes := b.auditShapes()
	texts, imports := make([]float64, len(shapes)), make([]contender, len(shapes))
	for i, shape := range shapes {
		input, err := shape.make(1000)
		path := b.newPath("audit")
		if err = errors.Join(err, os.Rename(input.path, path)); err != nil {
			return err
		}
		texts[i] = float64(input.bytes) / megabyte
		imports[i] = func(ctx context.Context) (sample, error) {
			return b.backwake("import", "--data", b.newPath("store"), path)(ctx)
		}
	}
	results, err := b.compare(ctx, imports...)
	if err != nil {
		return err
	}
	header("Audit logs", "Form", "Text", "Rate", "Share of the first's rate", "Peak memory")
	for i, runs := range results {
		share := median(len(runs), func(run int) float64 {
			return texts[i] / runs[run].elapsed.Seconds() / (texts[0] / results[0][run].elapsed.Seconds())
		})
		row(shapes[i].label, fmt.Sprintf("%.0f MB", texts[i]), fmt.Sprintf("%.0f MB/s", texts[i]/runs.seconds()), fmt.Sprintf("%.2f", share), runs.peak())
	}
	return nil
}

// rendered writes the autoscaler's log in a form.
func (b *bench) rendered(form forms.Form) func(float64) (corpus, error) {
	return func(megabytes float64) (corpus, error) {
		log, err := b.corpusOf(heldOut, autoscalerLog, megabytes)
		if err != nil {
			return log, err
		}
		text, err := os.ReadFile(log.path)
		if err != nil {
			return log, err
		}
		made, err := writeCorpus(b.path("form"), log.end, func(w io.Writer) error {
			_, err := io.WriteString(w, form.Render(forms.Lines(string(text), log.end)))
			return err
		})
		made.bytes = max(made.bytes, log.bytes)
		return made, err
	}
}

func (b *bench) replayed(recording, file string) func(float64) (corpus, error) {
	return func(megabytes float64) (corpus, error) {
		recorded, err := unpack(recording, b.work)
		if err != nil {
			return corpus{}, err
		}
		return recorded.sized(file, b.path("replayed"), b.megabytes(megabytes))
	}
}

// trailRecord is a synthetic CloudTrail record, by its time and its number.
const trailRecord = `{"eventVersion":"1.09","userIdentity":{"type":"AssumedRole","principalId":"AROAEXAMPLE:%[2]d",` +
	`"arn":"arn:aws:sts::111122223333:assumed-role/controller/%[2]d","accountId":"111122223333","sessionContext":{"sessionIssuer":` +
	`{"type":"Role","arn":"arn:aws:iam::111122223333:role/controller","userName":"controller"},"attributes":{"mfaAuthenticated":"false"}}},` +
	`"eventTime":"%[1]s","eventSource":"elasticloadbalancing.amazonaws.com","eventName":"RegisterTargets","awsRegion":"us-east-1",` +
	`"sourceIPAddress":"192.0.2.1","userAgent":"elbv2.k8s.aws/v2.8.1","requestParameters":{"targetGroupArn":` +
	`"arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/k8s-shop-web-0123456789/0123456789abcdef",` +
	`"targets":[{"id":"i-%017[2]x","port":30080}]},"responseElements":null,"requestID":"%032[2]x","eventID":"%032[2]x",` +
	`"readOnly":false,"eventType":"AwsApiCall","apiVersion":"2015-12-01","managementEvent":true,"eventCategory":"Management"}`

// cloudTrail writes one Records array in which every call changes a load balancer.
func (b *bench) cloudTrail(megabytes float64) (corpus, error) {
	end := time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
	return writeCorpus(b.path("trail"), end, func(w io.Writer) error {
		buffered, before := bufio.NewWriter(w), `{"Records":[`
		for i := range b.megabytes(megabytes) / int64(len(trailRecord)) {
			fmt.Fprintf(buffered, before+trailRecord, end.Add(-time.Duration(i)*time.Second).Format(time.RFC3339), xxh3.HashString(fmt.Sprint(i)))
			before = ","
		}
		fmt.Fprintln(buffered, "]}")
		return buffered.Flush()
	})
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
