package envelope

import (
	"regexp"
	"strings"
	"sync"

	"backwake/parsers/emit"
	"backwake/parsers/stamp"
)

var (
	fluentBitHead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[\d+\] (\S+): \[\[?(\d+\.\d+), `) })
	// Fluent Bit escapes nothing, so a string ends only where a key or the record's end follows.
	fluentBitStringEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"\}*(?:, "[\w@./-]+"=>|\}\]\s*$)`) })
)

// fluentBitText reads what Fluent Bit's stdout output prints by default. In
// older versions the time stands alone.
//
//	[0] kube.tag: [[1741946400.500000000, {}], {"stream"=>"stderr", "log"=>"…", "kubernetes"=>{"pod_name"=>"ctl-0"}}]
func fluentBitText(line string, ctx *emit.Context) (string, bool) {
	if !strings.HasPrefix(line, "[") || !strings.Contains(line, `"=>`) {
		return "", false
	}
	head := fluentBitHead().FindStringSubmatch(line)
	if head == nil {
		return "", false
	}
	for _, key := range lineKeys {
		if inner, found := fluentBitString(line, key); found {
			note("container", head[1], ctx)
			noteTime(stamp.Parse(head[2]), ctx)
			written, _ := fluentBitString(line, "time")
			noteTime(timeAround(written, inner), ctx)
			for _, label := range []string{"pod_name", "container_name", "cluster_name", "_HOSTNAME", "_SYSTEMD_UNIT"} {
				value, _ := fluentBitString(line, label)
				note(label, value, ctx)
			}
			return inner, true
		}
	}
	return "", false
}

// fluentBitString finds the first string under a key. One that held a line break
// runs to the line's end.
func fluentBitString(line, key string) (string, bool) {
	_, value, found := strings.Cut(line, `"`+key+`"=>"`)
	if end := fluentBitStringEnd().FindStringIndex(value); end != nil {
		value = value[:end[0]]
	}
	return value, found
}
