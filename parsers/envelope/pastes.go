package envelope

import (
	"encoding/json"
	"strings"

	"backwake/parsers/emit"
	"backwake/parsers/klog"
	"backwake/parsers/stamp"
)

// fences are what Markdown and the panes of terminal programs put on both sides of a line.
var fences = []string{"```", "`", "**", "│", "|"}

// Undecorate removes the marks around a line that is quoted, or copied from a
// table or a pane. The line keeps its own indentation.
func Undecorate(line string) string {
	if quoted, ok := strings.CutPrefix(strings.TrimLeft(line, " \t"), "> "); ok {
		return quoted
	}
	inner, _ := fenced(line, nil)
	return inner
}

// fenced leaves a quote's mark alone, since klog ends a multi-line value with the same.
func fenced(line string, _ *emit.Context) (string, bool) {
	text := strings.Trim(line, " \t")
	for _, fence := range fences {
		if len(text) > 2*len(fence) && strings.HasPrefix(text, fence) && strings.HasSuffix(text, fence) {
			return strings.TrimRight(dropBlank(text[len(fence):len(text)-len(fence)]), " \t"), true
		}
	}
	inner := TrimBackticks(line)
	return inner, len(inner) < len(line)
}

// TrimBackticks removes the mark that opens Markdown's code on the first line of a
// paste, or closes it on the last. A fence on a line of its own stays.
func TrimBackticks(line string) string {
	if line == "" || line[0] != '`' && line[len(line)-1] != '`' || strings.Count(line, "`")%2 == 0 || !strings.Contains(strings.TrimSpace(line), " ") {
		return line
	}
	return strings.Trim(line, "`")
}

// jsonString reads a line that jq printed without --raw-output.
func jsonString(line string, _ *emit.Context) (string, bool) {
	var inner string
	if !strings.HasPrefix(line, `"`) || json.Unmarshal([]byte(strings.TrimSuffix(line, ",")), &inner) != nil {
		return "", false
	}
	return strings.TrimRight(inner, "\r\n"), len(inner) < len(line) && holdsRecord(inner)
}

// viewerPrefix reads whatever stands before a line of klog or zap, and the names that
// stern puts before a time, other JSON or a line's continuation: "[namespace] pod container ".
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
		return strings.HasPrefix(inner, `{"level":`) || strings.HasPrefix(inner, `{"ts":`) ||
			strings.HasPrefix(inner, `{"`) && (isSternPrefix(prefix) || isOrigin(prefix))
	case '2':
		_, rest, ok := stamp.Cut(inner)
		if !ok || rest == "" || isSternPrefix(prefix) {
			return ok && rest != ""
		}
		_, isConsole := klog.ParseConsole(inner)
		return isConsole
	case 'l', 't':
		_, isLogfmt := klog.ParseLogfmt(inner)
		return isLogfmt && (isSternPrefix(prefix) || isOrigin(prefix))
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
