package envelope

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"backwake/parsers/emit"
	"backwake/parsers/klog"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// kubectlPrefix reads "[pod/ctl-0/manager] ".
func kubectlPrefix(line string, ctx *emit.Context) (string, bool) {
	rest, ok := strings.CutPrefix(line, "[pod/")
	if !ok {
		return "", false
	}
	names, inner, ok := strings.Cut(rest, "]")
	if !ok {
		return "", false
	}
	pod, container, _ := strings.Cut(names, "/")
	note("pod", pod, ctx)
	note("container", container, ctx)
	return dropBlank(inner), true
}

// timestamp reads the time that kubectl logs --timestamps or an export puts
// first, and the columns that CRI, logcli or Fluentd put after it.
func timestamp(line string, ctx *emit.Context) (string, bool) {
	at, rest, ok := stamp.Cut(line)
	if !ok {
		return "", false
	}
	written := line[:len(line)-len(rest)]
	if !strings.ContainsAny(written[len("2006-01-02"):], "Z+-") {
		rest = strings.TrimPrefix(rest, " UTC")
		at = keepOnlyYear(at, strings.TrimLeft(rest, " \t"))
	}
	noteTime(at, ctx)
	for _, columns := range []textLayer{criColumns, logcliLabels, fluentdTag} {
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
	noteTime(keepOnlyYear(stamp.Parse(match[1]), inner), ctx)
	return inner, true
}

// keepOnlyYear distrusts a time without a zone, which is a viewer's local one,
// where the line has a clock of its own.
func keepOnlyYear(at stamp.Stamp, line string) stamp.Stamp {
	const day = 24 * time.Hour
	header, _, ok := klog.ParseHeader(line)
	if !ok || at.IsZero() {
		return at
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

// viewerPrefix reads whatever stands before a klog header, and the names that
// stern puts before a time, JSON or a line's continuation: "[namespace] pod container ".
func viewerPrefix(line string, ctx *emit.Context) (string, bool) {
	const longest = 400
	if strings.HasPrefix(strings.TrimLeft(line, " \t"), `{"`) {
		return "", false
	}
	for i := 1; i < min(len(line), longest); i++ {
		if before := line[i-1]; before != ' ' && before != '\t' && before != ':' && before != '|' && before != '>' {
			continue
		}
		if prefix, inner := line[:i], line[i:]; endsPrefix(prefix, inner) {
			noteNames(prefix, ctx)
			return inner, true
		}
	}
	return "", false
}

// endsPrefix reports whether the program's own output starts with inner.
func endsPrefix(prefix, inner string) bool {
	switch inner[0] {
	case 'I', 'W', 'E', 'F':
		header, _, ok := klog.ParseHeader(inner)
		return ok && header.Caller != ""
	case '{':
		return strings.HasPrefix(inner, `{"`) && (isSternPrefix(prefix) || isOrigin(prefix))
	case '2':
		_, rest, ok := stamp.Cut(inner)
		return ok && rest != "" && isSternPrefix(prefix)
	case '\t', ' ':
		return (inner[0] == '\t' || strings.HasPrefix(inner, " >")) && isSternPrefix(prefix)
	}
	return false
}

// isSternPrefix tells two or three names from the start of a sentence by the
// hyphen that a generated pod name has.
func isSternPrefix(prefix string) bool {
	names := leadingNames(prefix)
	const shortTime = len("03-14 10:00:00 ")
	return len(names) >= 2 && strings.Contains(names[len(names)-2], "-") && len(prefix)-len(strings.Join(names, " ")) <= 1+shortTime
}

// isOrigin accepts the one stream of aws logs tail, or the file or line of grep.
func isOrigin(prefix string) bool {
	origin := strings.TrimSuffix(prefix, " ")
	return !strings.ContainsAny(origin, " \t\"") && (strings.Contains(origin, "-") && origin != prefix || strings.HasSuffix(prefix, ":"))
}

// noteNames notes "container", "pod container" or "namespace pod container".
func noteNames(prefix string, ctx *emit.Context) {
	names := leadingNames(prefix)
	if isSternPrefix(prefix) {
		note("pod", names[len(names)-2], ctx)
	}
	if len(names) > 0 {
		note("container", names[len(names)-1], ctx)
	}
}

// leadingNames returns the Kubernetes names that text starts with, three at most.
func leadingNames(text string) []string {
	const most = 3
	names := make([]string, 0, most)
	for word := range strings.FieldsSeq(text) {
		if len(names) == most || word[0] < 'a' || word[0] > 'z' || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" {
			break
		}
		names = append(names, word)
	}
	return names
}

// dropBlank removes one separator. Any more belong to an indented line.
func dropBlank(text string) string {
	if text != "" && (text[0] == ' ' || text[0] == '\t') {
		return text[1:]
	}
	return text
}
