package envelope

import (
	"cmp"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"backwake/parsers/emit"
	"backwake/parsers/klog"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// bracketedPrefix reads kubectl's "[pod/ctl-0/manager] ", kubetail's "[ctl-0 manager] ",
// a time in brackets, and the Logs Explorer's "[resource.labels.containerName: manager] ".
func bracketedPrefix(line string, ctx *emit.Context) (string, bool) {
	if !strings.HasPrefix(line, "[") {
		return "", false
	}
	inside, inner, closed := strings.Cut(line[1:], "]")
	names, isKubectl := strings.CutPrefix(inside, "pod/")
	field, value, isField := strings.Cut(inside, ": ")
	switch {
	case !closed:
		return "", false
	case isKubectl:
		pod, container, _ := strings.Cut(names, "/")
		note("pod", pod, ctx)
		note("container", container, ctx)
	case isField && strings.Contains(field, ".") && !strings.Contains(field, " "):
		note(field[strings.LastIndexByte(field, '.')+1:], value, ctx)
	case strings.HasPrefix(inner, " ") && isPodPrefix(inside):
		pod, container, _ := strings.Cut(inside, " ")
		note("pod", pod, ctx)
		note("container", container, ctx)
	default:
		if _, rest, ok := stamp.Cut(inside); !ok || rest != "" {
			return "", false
		}
		noteTime(timeAround(inside, inner), ctx)
	}
	return dropBlank(inner), true
}

// isPodPrefix accepts a generated pod name, perhaps with its container's.
func isPodPrefix(text string) bool {
	names := leadingNames(text)
	return len(names) > 0 && len(names) <= 2 && strings.Contains(names[0], "-") && strings.Join(names, " ") == text
}

// timestamp reads the time that kubectl logs --timestamps or an export puts
// first, and the columns that CRI, logcli or Fluentd put after it.
func timestamp(line string, ctx *emit.Context) (string, bool) {
	at, rest, ok := stamp.Cut(line)
	if !ok {
		return "", false
	}
	if written := line[:len(line)-len(rest)]; !stamp.HasZone(written) {
		rest = stamp.TrimZoneName(rest)
		at = timeAround(written, rest)
	}
	noteTime(at, ctx)
	for _, columns := range []textLayer{criColumns, logcliLabels, fluentdTag, tableCell} {
		if inner, ok := columns(rest, ctx); ok {
			return inner, true
		}
	}
	return dropBlank(rest), true
}

// criColumns reads " stderr F ".
func criColumns(rest string, _ *emit.Context) (string, bool) {
	if !strings.HasPrefix(rest, " stderr ") && !strings.HasPrefix(rest, " stdout ") {
		return "", false
	}
	tags, inner, _ := strings.Cut(rest[len(" stderr "):], " ")
	first, _, _ := strings.Cut(tags, ":")
	return inner, first == "F" || first == "P"
}

// logcliLabels reads ` {container="manager", pod="ctl-0"}   `.
func logcliLabels(rest string, ctx *emit.Context) (string, bool) {
	if !strings.HasPrefix(rest, " {") || strings.HasPrefix(rest, ` {"`) {
		return "", false
	}
	labels, inner, ok := strings.Cut(rest[len(" {"):], "} ")
	if !ok || labels != "" && !strings.HasSuffix(labels, `"`) {
		return "", false
	}
	for key, value := range klog.Fields(labels).All() {
		note(strings.TrimLeft(key, ", "), value, ctx)
	}
	return strings.TrimLeft(inner, " "), true
}

// fluentdTag reads the tag of "time<TAB>tag<TAB>{…}".
func fluentdTag(rest string, _ *emit.Context) (string, bool) {
	if !strings.HasPrefix(rest, "\t") {
		return "", false
	}
	tag, inner, _ := strings.Cut(rest[1:], "\t")
	return inner, strings.HasPrefix(inner, "{") && !strings.Contains(tag, " ")
}

// tableCell reads the bar between the cells of a Markdown table.
func tableCell(rest string, _ *emit.Context) (string, bool) { return strings.CutPrefix(rest, " | ") }

// leadingColumn reads what a viewer puts before an ISO time: Grafana's count of
// milliseconds, or the Logs Explorer's severity.
func leadingColumn(line string, _ *emit.Context) (string, bool) {
	end := strings.IndexAny(line[:min(len(line), len("1741946400123456789 "))], " \t")
	if end < 1 {
		return "", false
	}
	first, inner := line[:end], line[end+1:]
	_, _, dated := stamp.Cut(inner)
	return inner, dated && (first == "DEFAULT" || klog.ParseLevel(first) != "" || !stamp.Parse(first).IsZero())
}

// csvRow reads a row that was copied out of an export without its header: a time,
// and cells of which the longest is the line.
func csvRow(line string, ctx *emit.Context) (string, bool) {
	const longestTime = len(`"2006-01-02T15:04:05.999999999+07:00",`)
	end := strings.IndexByte(line[:min(len(line), longestTime)], ',')
	// Some loggers put a comma before the milliseconds.
	if end < 0 || strings.IndexAny(line[end+1:], "0123456789") == 0 || stamp.Parse(strings.Trim(line[:end], `"`)).IsZero() {
		return "", false
	}
	cells, err := csv.NewReader(strings.NewReader(line)).Read()
	if err != nil || len(cells) < 2 {
		return "", false
	}
	inner := slices.MaxFunc(cells[1:], func(a, b string) int { return len(a) - len(b) })
	noteTime(timeAround(cells[0], inner), ctx)
	return inner, true
}

// awsText reads "EVENTS<TAB>…<TAB>message<TAB>timestamp" of aws logs --output text.
func awsText(line string, ctx *emit.Context) (string, bool) {
	const columns = 4 // ID, time of ingestion, stream and message
	rest, ok := strings.CutPrefix(line, "EVENTS\t")
	last := strings.LastIndexByte(rest, '\t')
	if !ok || last < 0 {
		return "", false
	}
	// get-log-events has only the time of ingestion before the message.
	cells := strings.SplitN(rest[:last], "\t", columns)
	if !stamp.Parse(cells[0]).IsZero() {
		_, cells[len(cells)-1], _ = strings.Cut(rest[:last], "\t")
	} else if len(cells) > 2 {
		note("logStream", cells[2], ctx)
	}
	noteTime(stamp.Parse(rest[last+1:]), ctx)
	return cells[len(cells)-1], true
}

var kibanaTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w{3} \d\d?, \d{4} @ \d\d:\d\d:\d\d(?:\.\d+)?)\s*(?:- )?`)
})

// viewerTime reads Kibana's "Mar 25, 2022 @ 19:49:00.123 ".
func viewerTime(line string, ctx *emit.Context) (string, bool) {
	if !startsWithMonth(line) || !strings.Contains(line, " @ ") {
		return "", false
	}
	match := kibanaTime().FindStringSubmatch(line)
	if match == nil {
		return "", false
	}
	inner := line[len(match[0]):]
	noteTime(timeAround(match[1], inner), ctx)
	return inner, true
}

// timeAround reads the time that an envelope gives a line. One without a zone is a
// viewer's local time, so where the line has a clock of its own only the year is kept.
func timeAround(written, line string) stamp.Stamp {
	const day = 24 * time.Hour
	at := stamp.Parse(written)
	if at.IsZero() || stamp.HasZone(written) {
		return at
	}
	header, _, ok := klog.ParseHeader(line)
	if !ok {
		inner, _ := viewerPrefix(line, &emit.Context{})
		if header, _, ok = klog.ParseHeader(inner); !ok {
			return at
		}
	}
	for _, shift := range []time.Duration{0, -day, day} {
		if date := at.Time.Add(shift).Truncate(day); date.Month() == header.Month && date.Day() == header.Day {
			return stamp.Stamp{Time: date.Add(header.Clock), Slack: header.Slack}
		}
	}
	return at
}

// syslog reads "Mar 14 10:00:00 node-1 kubelet[812]: ", whose time has no year,
// or what is left of it after an ISO time.
func syslog(line string, ctx *emit.Context) (string, bool) {
	const longest, timeWords = 200, 3
	end := strings.Index(line[:min(len(line), longest)], "]:")
	if end < 0 {
		return "", false
	}
	words := strings.Fields(line[:end])
	if len(words) > timeWords && startsWithMonth(line) {
		words = words[timeWords:]
	}
	if len(words) != 2 {
		return "", false
	}
	unit, pid, _ := strings.Cut(words[1], "[")
	if pid == "" || strings.Trim(pid, "0123456789") != "" {
		return "", false
	}
	note("_HOSTNAME", words[0], ctx)
	note("unit", unit, ctx)
	return dropBlank(line[end+len("]:"):]), true
}

func startsWithMonth(line string) bool {
	if len(line) < len("Jan 2") || line[3] != ' ' {
		return false
	}
	switch line[:3] {
	case "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec":
		return true
	}
	return false
}

// headerRemnant reads what cut leaves of a klog header: "1 cluster.go:88] ",
// perhaps after a clock or the count of uniq -c.
func headerRemnant(line string, ctx *emit.Context) (string, bool) {
	caller, inner, ok := klog.CutCaller(strings.TrimLeft(line, " \t0123456789:."))
	if !ok || !strings.Contains(caller, ".go:") {
		return "", false
	}
	ctx.Source = cmp.Or(ctx.Source, schema.SourceLog)
	return inner, true
}

// dropBlank removes one separator. Any more belong to an indented line.
func dropBlank(text string) string {
	if text != "" && (text[0] == ' ' || text[0] == '\t') {
		return text[1:]
	}
	return text
}
