package ingest_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"backwake/internal/storetest"
)

// logLine is a line of a log, and the time that a runtime would stamp it with.
type logLine struct {
	text string
	at   time.Time
}

func (l logLine) stamp() string { return l.at.Format("2006-01-02T15:04:05.000000000Z07:00") }

// autoscalerLog is the log of a recording.
func autoscalerLog(t testing.TB) []logLine {
	t.Helper()
	var lines []logLine
	var at time.Time
	recording := storetest.Recording(t, "flap-descheduler")
	for text := range strings.Lines(contentOf(t, recording, "input", "cluster-autoscaler.log")) {
		if own, err := time.Parse("2006 0102 15:04:05.000000", "2027 "+text[1:min(len(text), 21)]); err == nil {
			at = own.Add(40 * time.Microsecond)
		}
		lines = append(lines, logLine{strings.TrimSuffix(text, "\n"), at})
	}
	return lines
}

// form is one of the shapes in which a log is held. All are synthetic.
type form struct {
	name   string
	render func([]logLine) string
}

func each(render func(logLine) string) func([]logLine) string {
	return func(lines []logLine) string {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(render(line) + "\n")
		}
		return text.String()
	}
}

func listed(before, after string, render func(logLine) string) func([]logLine) string {
	return func(lines []logLine) string {
		return before + strings.TrimSuffix(each(func(l logLine) string { return render(l) + "," })(lines), ",\n") + after
	}
}

func newestFirst(render func([]logLine) string) func([]logLine) string {
	return func(lines []logLine) string {
		lines = slices.Clone(lines)
		slices.Reverse(lines)
		return render(lines)
	}
}

func through(render func([]logLine) string, pack func(string) string) func([]logLine) string {
	return func(lines []logLine) string { return pack(render(lines)) }
}

// inParts cuts a long line as a runtime does, though at a smaller size.
func inParts(render func(l logLine, last bool) string) func([]logLine) string {
	const size = 150
	return each(func(l logLine) string {
		var parts []string
		for ; len(l.text) > size; l.text = l.text[size:] {
			parts = append(parts, render(logLine{l.text[:size], l.at}, false))
		}
		return strings.Join(append(parts, render(l, true)), "\n")
	})
}

func cri(l logLine, last bool) string {
	return l.stamp() + " stderr " + map[bool]string{false: "P ", true: "F "}[last] + l.text
}

func docker(l logLine, last bool) string {
	if last {
		l.text += "\n"
	}
	return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`, quoted(l.text), l.stamp())
}

const podLabels = `{"pod_name":"ca-0","namespace_name":"kube-system","container_name":"main"}`

func fluentBit(l logLine, last bool) string {
	return fmt.Sprintf(`{"@timestamp":%.6f,"time":%q,"stream":"stderr","_p":%q,"log":%s,"kubernetes":%s}`,
		float64(l.at.UnixMicro())/1e6, l.stamp(), map[bool]string{false: "P", true: "F"}[last], quoted(l.text), podLabels)
}

func cloudWatch(l logLine) string {
	return fmt.Sprintf(`{"timestamp":%d,"message":%s}`, l.at.UnixMilli(), quoted(l.text))
}

func cloudLogging(l logLine) string {
	return fmt.Sprintf(`{"insertId":"i","logName":"projects/p/logs/stderr","resource":{"type":"k8s_container","labels":%s},"textPayload":%s,"timestamp":%q}`,
		podLabels, quoted(l.text), l.stamp())
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	return encoded
}

func lambda(text string) string {
	return `{"awslogs":{"data":"` + base64.StdEncoding.EncodeToString([]byte(gzipped(text))) + `"}}`
}

var (
	plain        = each(func(l logLine) string { return l.text })
	subscription = listed(`{"messageType":"DATA_MESSAGE","logStream":"s","logEvents":[`, `]}`, cloudWatch)
)

var forms = []form{
	{"klog", plain},
	{"gzip", through(plain, gzipped)},
	{"zstd", through(plain, zstandard)},
	{"tar.gz", through(plain, func(text string) string { return gzipped(tarred("a/ca.log", text)) })},
	{"zip", through(plain, func(text string) string { return zipped("ca.log", text) })},
	{"UTF-16", through(plain, utf16)},
	{"colour codes", each(func(l logLine) string { return "\x1b[32m" + strings.Replace(l.text, "] ", "\x1b[0m] ", 1) })},
	{"indented paste", each(func(l logLine) string { return "    " + l.text + "\r" })},
	{"kubectl --timestamps", each(func(l logLine) string { return l.stamp() + " " + l.text })},
	{"kubectl --prefix", each(func(l logLine) string { return "[pod/ca-0/main] " + l.stamp() + " " + l.text })},
	{"stern", each(func(l logLine) string { return "ca-0 main " + l.text })},
	{"stern JSON", each(func(l logLine) string {
		return `{"message":` + quoted(l.text) + `,"nodeName":"n","namespace":"kube-system","podName":"ca-0","containerName":"main"}`
	})},
	{"CRI", inParts(cri)},
	{"Docker", inParts(docker)},
	{"journald", each(func(l logLine) string { return l.at.Format(time.Stamp) + " node-1 main[812]: " + l.text })},
	{"journald JSON", each(func(l logLine) string {
		return fmt.Sprintf(`{"__REALTIME_TIMESTAMP":"%d","_HOSTNAME":"node-1","MESSAGE":%s}`, l.at.UnixMicro(), quoted(l.text))
	})},
	{"Fluent Bit", inParts(fluentBit)},
	{"Fluent Bit around CRI", inParts(func(l logLine, last bool) string { return fluentBit(logLine{cri(l, last), l.at}, true) })},
	{"Fluentd", each(func(l logLine) string {
		return `{"log":` + quoted(l.text+"\n") + `,"stream":"stderr","kubernetes":` + podLabels + `}`
	})},
	{"Vector", each(func(l logLine) string {
		return fmt.Sprintf(`{"kubernetes":%s,"message":%s,"source_type":"kubernetes_logs","timestamp":%q}`, podLabels, quoted(l.text), l.stamp())
	})},
	{"Filebeat", each(func(l logLine) string {
		return fmt.Sprintf(`{"@timestamp":%q,"message":%s,"log":{"offset":1},"kubernetes":{"pod":{"name":"ca-0"}},"agent":{"type":"filebeat"}}`, l.stamp(), quoted(l.text))
	})},
	{"logcli", newestFirst(each(func(l logLine) string {
		return l.at.In(time.FixedZone("", 3600)).Format(time.RFC3339) + ` {pod="ca-0"} ` + l.text
	}))},
	{"OpenTelemetry", listed(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[`, `]}]}]}`, func(l logLine) string {
		return fmt.Sprintf(`{"timeUnixNano":"%d","body":{"stringValue":%s}}`, l.at.UnixNano(), quoted(l.text))
	})},
	{"CloudWatch", listed(`{"events":[`, `],"searchedLogStreams":[]}`, cloudWatch)},
	{"CloudWatch subscription", through(subscription, lambda)},
	{"Insights CSV", through(each(func(l logLine) string {
		return l.at.Format("2006-01-02 15:04:05.000") + `,"` + strings.ReplaceAll(l.text, `"`, `""`) + `"`
	}), func(rows string) string { return "@timestamp,@message\n" + rows })},
	{"Cloud Logging", newestFirst(listed("[\n", "\n]\n", cloudLogging))},
	{"Cloud Logging YAML", newestFirst(each(func(l logLine) string {
		return fmt.Sprintf("---\ninsertId: i\nlogName: projects/p/logs/stderr\nresource:\n  type: k8s_container\ntextPayload: %s\ntimestamp: '%s'", quoted(l.text), l.stamp())
	}))},
	{"AKS", listed(`{"records":[`, `]}`, func(l logLine) string {
		return fmt.Sprintf(`{"category":"cluster-autoscaler","time":%q,"properties":{"log":%s,"pod":"ca-0"}}`, l.stamp(), quoted(l.text))
	})},
	{"cluster-info dump", through(plain, func(text string) string {
		return "==== START logs for container main of pod kube-system/ca-0 ====\n" + text + "==== END logs for container main of pod kube-system/ca-0 ====\n"
	})},
}

// recordedAt is when the recordings' files were captured.
var recordedAt = time.Date(2027, time.January, 3, 0, 0, 0, 0, time.UTC)

func TestEveryFormGivesTheSameRecords(t *testing.T) {
	log := autoscalerLog(t)
	var want []string
	for _, form := range forms {
		got := read(t, capturedAt(recordedAt), write(t, t.TempDir(), "input", form.render(log)))
		lines := slices.Sorted(slices.Values(got.known()))
		if want == nil {
			want = lines
		}
		if len(got.Rejects) > 0 || got.Err() != nil || len(lines) < 4000 || len(lines) != len(got.Records) {
			t.Errorf("%s: %d of %d records are known, %d rejects, %v", form.name, len(lines), len(got.Records), len(got.Rejects), got.Err())
		}
		same(t, form.name, lines, want)
	}
}

func TestMultiLineValuesSurviveEnvelopes(t *testing.T) {
	at := time.Date(2026, time.May, 5, 10, 0, 0, 0, time.UTC)
	const message = "\"Sync failed\" err=<\n\tfirst: line\n\t  second\n > spec=<\n\tthird\n > pod=\"shop/web-0\""
	var log []logLine
	for text := range strings.SplitSeq("E0505 10:00:00.000000       1 a.go:1] "+message+"\nI0505 10:00:00.000000       1 a.go:2] next", "\n") {
		log = append(log, logLine{text, at})
	}
	want := []string{"2026-05-05T10:00:00Z log " + message, "2026-05-05T10:00:00Z log next"}
	for _, form := range forms {
		if slices.Contains([]string{"klog", "indented paste", "kubectl --prefix", "CRI", "Docker", "journald", "Fluent Bit", "Vector"}, form.name) {
			same(t, form.name, readText(t, form.render(log)).known(), want)
		}
	}
}
