// Package forms writes a log in each of the shapes that users hold one in, for
// tests and benchmarks. All are synthetic.
package forms

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	"google.golang.org/protobuf/proto"
)

// Line is a line of a log, and the time that a runtime would stamp it with.
type Line struct {
	Text string
	At   time.Time
}

func (l Line) stamp() string { return l.At.Format("2006-01-02T15:04:05.000000000Z07:00") }

// Lines splits a klog log of the twelve months before end. A line without a header has the time of the one before.
func Lines(log string, end time.Time) []Line {
	var lines []Line
	var at time.Time
	for text := range strings.Lines(log) {
		if own, err := time.Parse("0102 15:04:05.000000", text[1:min(len(text), 21)]); err == nil {
			if at = own.AddDate(end.Year(), 0, 0).Add(40 * time.Microsecond); at.After(end) {
				at = at.AddDate(-1, 0, 0)
			}
		}
		lines = append(lines, Line{strings.TrimSuffix(text, "\n"), at})
	}
	return lines
}

// Form is one of the shapes in which a log is held.
type Form struct {
	Name   string
	Render func([]Line) string
}

func each(render func(Line) string) func([]Line) string {
	return func(lines []Line) string {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(render(line) + "\n")
		}
		return text.String()
	}
}

func listed(before, after string, render func(Line) string) func([]Line) string {
	return func(lines []Line) string {
		return before + strings.TrimSuffix(each(func(l Line) string { return render(l) + "," })(lines), ",\n") + after
	}
}

func newestFirst(render func([]Line) string) func([]Line) string {
	return func(lines []Line) string {
		lines = slices.Clone(lines)
		slices.Reverse(lines)
		return render(lines)
	}
}

func through(render func([]Line) string, pack func(string) string) func([]Line) string {
	return func(lines []Line) string { return pack(render(lines)) }
}

// inBatches renders a few lines at a time, as an exporter sends them.
func inBatches(render func([]Line) string) func([]Line) string {
	const size = 1000
	return func(lines []Line) string {
		var text strings.Builder
		for batch := range slices.Chunk(lines, size) {
			text.WriteString(render(batch))
		}
		return text.String()
	}
}

func table(header string, timeCell func(time.Time) string) func([]Line) string {
	rows := each(func(l Line) string { return timeCell(l.At) + `,"` + strings.ReplaceAll(l.Text, `"`, `""`) + `"` })
	return through(rows, func(text string) string { return header + "\n" + text })
}

func protobuf(framed func(message []byte) []byte) func([]Line) string {
	return inBatches(func(lines []Line) string {
		scope := &logs.ScopeLogs{}
		for _, l := range lines {
			body := &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: l.Text}}
			scope.LogRecords = append(scope.LogRecords, &logs.LogRecord{TimeUnixNano: uint64(l.At.UnixNano()), Body: body})
		}
		message, _ := proto.Marshal(&logs.LogsData{ResourceLogs: []*logs.ResourceLogs{{ScopeLogs: []*logs.ScopeLogs{scope}}}}) // The text is UTF-8.
		return string(framed(message))
	})
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return string(encoded)
}

// inParts cuts a long line as a runtime does, though at a smaller size.
func inParts(render func(l Line, last bool) string) func([]Line) string {
	const size = 150
	return each(func(l Line) string {
		var parts []string
		for ; len(l.Text) > size; l.Text = l.Text[size:] {
			parts = append(parts, render(Line{l.Text[:size], l.At}, false))
		}
		return strings.Join(append(parts, render(l, true)), "\n")
	})
}

func cri(l Line, last bool) string {
	return l.stamp() + " stderr " + map[bool]string{false: "P ", true: "F "}[last] + l.Text
}

func docker(l Line, last bool) string {
	if last {
		l.Text += "\n"
	}
	return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`, quoted(l.Text), l.stamp())
}

const podLabels = `{"pod_name":"ca-0","namespace_name":"kube-system","container_name":"main"}`

func fluentBit(l Line, last bool) string {
	return fmt.Sprintf(`{"@timestamp":%.6f,"time":%q,"stream":"stderr","_p":%q,"log":%s,"kubernetes":%s}`,
		float64(l.At.UnixMicro())/1e6, l.stamp(), map[bool]string{false: "P", true: "F"}[last], quoted(l.Text), podLabels)
}

func cloudWatch(l Line) string {
	return fmt.Sprintf(`{"timestamp":%d,"message":%s}`, l.At.UnixMilli(), quoted(l.Text))
}

func cloudLogging(l Line) string {
	return fmt.Sprintf(`{"insertId":"i","logName":"projects/p/logs/stderr","resource":{"type":"k8s_container","labels":%s},"textPayload":%s,"timestamp":%q}`,
		podLabels, quoted(l.Text), l.stamp())
}

func lambda(text string) string {
	return `{"awslogs":{"data":"` + base64.StdEncoding.EncodeToString([]byte(Gzip(text))) + `"}}`
}

var (
	// Plain is the log as its program wrote it.
	Plain        = each(func(l Line) string { return l.Text })
	subscription = listed(`{"messageType":"DATA_MESSAGE","logStream":"s","logEvents":[`, `]}`, cloudWatch)
)

// All lists the forms, plain klog first.
var All = []Form{
	{"klog", Plain},
	{"gzip", through(Plain, Gzip)},
	{"zstd", through(Plain, Zstd)},
	{"tar.gz", through(Plain, func(text string) string { return Gzip(Tar("a/ca.log", text)) })},
	{"zip", through(Plain, func(text string) string { return Zip("ca.log", text) })},
	{"UTF-16", through(Plain, UTF16)},
	{"colour codes", each(func(l Line) string { return "\x1b[32m" + strings.Replace(l.Text, "] ", "\x1b[0m] ", 1) })},
	{"indented paste", each(func(l Line) string { return "    " + l.Text + "\r" })},
	{"kubectl --timestamps", each(func(l Line) string { return l.stamp() + " " + l.Text })},
	{"kubectl --prefix", each(func(l Line) string { return "[pod/ca-0/main] " + l.stamp() + " " + l.Text })},
	{"stern", each(func(l Line) string { return "ca-0 main " + l.Text })},
	{"stern JSON", each(func(l Line) string {
		return `{"message":` + quoted(l.Text) + `,"nodeName":"n","namespace":"kube-system","podName":"ca-0","containerName":"main"}`
	})},
	{"CRI", inParts(cri)},
	{"Docker", inParts(docker)},
	{"journald", each(func(l Line) string { return l.At.Format(time.Stamp) + " node-1 main[812]: " + l.Text })},
	{"journald JSON", each(func(l Line) string {
		return fmt.Sprintf(`{"__REALTIME_TIMESTAMP":"%d","_HOSTNAME":"node-1","MESSAGE":%s}`, l.At.UnixMicro(), quoted(l.Text))
	})},
	{"Fluent Bit", inParts(fluentBit)},
	{"Fluent Bit around CRI", inParts(func(l Line, last bool) string { return fluentBit(Line{cri(l, last), l.At}, true) })},
	{"Fluentd", each(func(l Line) string {
		return `{"log":` + quoted(l.Text+"\n") + `,"stream":"stderr","kubernetes":` + podLabels + `}`
	})},
	{"Vector", each(func(l Line) string {
		return fmt.Sprintf(`{"kubernetes":%s,"message":%s,"source_type":"kubernetes_logs","timestamp":%q}`, podLabels, quoted(l.Text), l.stamp())
	})},
	{"Filebeat", each(func(l Line) string {
		return fmt.Sprintf(`{"@timestamp":%q,"message":%s,"log":{"offset":1},"kubernetes":{"pod":{"name":"ca-0"}},"agent":{"type":"filebeat"}}`, l.stamp(), quoted(l.Text))
	})},
	{"logcli", newestFirst(each(func(l Line) string {
		return l.At.In(time.FixedZone("", 3600)).Format(time.RFC3339) + ` {pod="ca-0"} ` + l.Text
	}))},
	{"OpenTelemetry", inBatches(listed(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[`, "]}]}]}\n", func(l Line) string {
		return fmt.Sprintf(`{"timeUnixNano":"%d","body":{"stringValue":%s}}`, l.At.UnixNano(), quoted(l.Text))
	}))},
	{"OpenTelemetry protobuf", protobuf(func(message []byte) []byte { return message })},
	{"OpenTelemetry file exporter", protobuf(func(message []byte) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...)
	})},
	{"Splunk", each(func(l Line) string {
		return fmt.Sprintf(`{"preview":false,"result":{"_raw":%s,"_time":%q}}`, quoted(l.Text), l.stamp())
	})},
	{"Kibana CSV", table(`"@timestamp",message`, func(at time.Time) string {
		return at.Add(2 * time.Hour).Format(`"Jan 2, 2006 @ 15:04:05.000"`)
	})},
	{"CloudWatch", listed(`{"events":[`, `],"searchedLogStreams":[]}`, cloudWatch)},
	{"CloudWatch subscription", inBatches(func(lines []Line) string { return lambda(subscription(lines)) + "\n" })},
	{"Insights CSV", table("@timestamp,@message", func(at time.Time) string { return at.Format("2006-01-02 15:04:05.000") })},
	{"Cloud Logging", newestFirst(listed("[\n", "\n]\n", cloudLogging))},
	{"Cloud Logging YAML", newestFirst(each(func(l Line) string {
		return fmt.Sprintf("---\ninsertId: i\nlogName: projects/p/logs/stderr\nresource:\n  type: k8s_container\ntextPayload: %s\ntimestamp: '%s'", quoted(l.Text), l.stamp())
	}))},
	{"AKS", listed(`{"records":[`, `]}`, func(l Line) string {
		return fmt.Sprintf(`{"category":"cluster-autoscaler","time":%q,"properties":{"log":%s,"pod":"ca-0"}}`, l.stamp(), quoted(l.Text))
	})},
	{"cluster-info dump", through(Plain, func(text string) string {
		return "==== START logs for container main of pod kube-system/ca-0 ====\n" + text + "==== END logs for container main of pod kube-system/ca-0 ====\n"
	})},
}

// Named returns the form of that name.
func Named(name string) Form {
	return All[slices.IndexFunc(All, func(form Form) bool { return form.Name == name })]
}
