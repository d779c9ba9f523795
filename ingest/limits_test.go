package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"backwake/ingest"
	"backwake/internal/forms"
	"backwake/parsers/frame"
)

func aliasBomb(leaf string) string {
	lines := []string{"a0: &a0 [" + leaf + "]"}
	for i := 1; i < 12; i++ {
		lines = append(lines, fmt.Sprintf("a%d: &a%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9)))
	}
	return strings.Join(lines, "\n")
}

func TestRecordPastALimitIsRefusedAndTheRestIsRead(t *testing.T) {
	huge := strings.Repeat("x", frame.MaxRecordBytes+1)
	for name, test := range map[string]struct{ text, reason string }{
		"long line":         {huge, frame.TooLong},
		"long JSON":         {`{"a":"` + huge + `"}`, frame.TooLong},
		"long item":         {`{"items":[{"a":"` + huge + `"}]}`, frame.TooLong},
		"long YAML":         {"kind: Pod\ndata:\n  a: " + huge + "\n  b: c", frame.TooLong},
		"endless partial":   {strings.Repeat("2026-05-05T10:00:00Z stderr P "+huge[:1<<20]+"\n", 33) + "2026-05-05T10:00:00Z stderr F x", frame.TooLong},
		"deep arrays":       {strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6), frame.TooDeep},
		"deep objects":      {strings.Repeat(`{"a":`, 1e6) + "1" + strings.Repeat("}", 1e6), frame.TooDeep},
		"deep, short":       {strings.Repeat(`{"a":`, 500) + "1" + strings.Repeat("}", 500), frame.TooDeep},
		"deep, in a string": {`{"log":"` + strings.Repeat("[", 1e6) + `\n","stream":"stdout"}`, frame.TooDeep},
		"deep YAML":         {"kind: Pod\nspec: " + strings.Repeat("[", 1e6), frame.TooDeep},
		"many values":       {`{"a":[` + strings.Repeat("1,", 2e6) + "1]}", frame.TooMany},
		"alias bomb":        {aliasBomb("x"), frame.TooAliased},
		"large aliases":     {"kind: Pod\n" + aliasBomb(huge[:1<<20]), frame.TooAliased},
		"alias of itself":   {"kind: Pod\nspec: &a\n  <<: *a", frame.TooDeep},
	} {
		got := readText(t, klogLine("before")+test.text+"\n"+klogLine("after"))
		if len(got.Refusals) != 1 || !strings.Contains(got.Err().Error(), "input is refused at line 2: "+test.reason) || len(got.Records) != 2 {
			t.Errorf("%s: got %.200s, and the refusal %v", name, got.outline(), got.Err())
		}
	}
}

func TestFileThatIsAllPastALimitLeavesNoTrace(t *testing.T) {
	got := readText(t, strings.Repeat("[", 1e6))
	if got.Err() == nil || len(got.committed) > 0 {
		t.Errorf("committed %+v, with the refusal %v", got.committed, got.Err())
	}
}

func TestLargeRecordsAndListsAreRead(t *testing.T) {
	padded := strings.Replace(podJSON, `"spec"`, `"pad":"`+strings.Repeat("x", 1<<20)+`","spec"`, 1)
	same(t, "line", readText(t, klogLine(strings.Repeat("x", 20<<20))).outline(), "1:log")
	same(t, "JSON", len(readText(t, `{"items":[`+strings.Repeat(padded+",", 39)+padded+`],"kind":"List"}`).Objects), 40)
	item := indented(podYAML+"pad: "+strings.Repeat("x", 1<<20), "- ", "  ")
	same(t, "YAML", len(readText(t, "items:\n"+strings.Repeat(item, 34)+"kind: List\n").Objects), 34)
}

func TestArchivesPastALimitAreRefused(t *testing.T) {
	nested := klogLine("a")
	for range 9 {
		nested = forms.Gzip(nested)
	}
	folder := t.TempDir()
	write(t, folder, "nested", nested)
	write(t, folder, "bomb", strings.Repeat(forms.Zstd(strings.Repeat("x", 16<<20)), 1000))
	write(t, folder, "good", klogLine("a"))
	got := read(t, ingest.Options{}, folder)
	same(t, "files", got.listing(folder), []string{
		"good",
		"bomb expands past the limit of 200 times its size, once over 512 MiB. If it is a real log, decompress it first.",
		"nested holds archives nested deeper than the limit of 8. Unpack it first.",
	})
}
