package ingest_test

import (
	"regexp"
	"strings"
	"testing"

	"backwake/internal/forms"
	"backwake/schema"
)

func TestPasteAsUsersSaveIt(t *testing.T) {
	paste := contentOf(t, "..", "examples", "flapping-paste.txt")
	clean := readText(t, paste)
	same(t, "known and all", []int{len(clean.known()), len(clean.Records)}, []int{12, 14})
	same(t, "source of an echo", clean.Records[3].Source, schema.SourceAutoscaler)
	logs := strings.SplitAfterN(paste, "\n", 3)[2]
	starts := regexp.MustCompile(`(?m)^`)
	for name, variant := range map[string]string{
		"CRLF":                  strings.ReplaceAll(paste, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(paste, "\n", "\r"),
		"byte order mark":       "\ufeff" + logs,
		"UTF-16":                forms.UTF16(paste),
		"no final break":        strings.TrimSpace(paste),
		"blank lines":           strings.ReplaceAll(paste, "\n", "\n\n \n"),
		"trailing spaces":       strings.ReplaceAll(paste, "\n", "  \n"),
		"fenced":                "Logs:\n```text\n" + paste + "```\n",
		"under a key":           "logs:\n" + starts.ReplaceAllString(paste, "  "),
		"tabs":                  starts.ReplaceAllString(paste, "\t"),
		"quoted":                starts.ReplaceAllString(paste, "> "),
		"inline code":           regexp.MustCompile(`(?m)^.+$`).ReplaceAllString(paste, "`$0`"),
		"one pair of backticks": "`" + strings.TrimSpace(logs) + "`",
		"fences on the lines":   "```" + strings.TrimSpace(logs) + "```",
		"jq's strings":          regexp.MustCompile(`(?m)^.+\n`).ReplaceAllStringFunc(logs, func(line string) string { return quoted(line) + "\n" }),
		"a pane of k9s":         regexp.MustCompile(`(?m)^.+$`).ReplaceAllString(paste, "│ $0   │"),
		"joined lines":          strings.ReplaceAll(logs, "\nI0", " I0"),
		"grep -n":               starts.ReplaceAllString(paste, "ca.log:12:"),
		"no-break spaces":       strings.ReplaceAll(paste, " ", "\u00a0"),
		"grep --color":          strings.ReplaceAll(paste, "empty node", "\x1b[01;31m\x1b[Kempty node\x1b[m\x1b[K"),
		"elisions":              strings.ReplaceAll(paste, "]\n", "]\n...\n"),
		"after cut JSON":        "{\n  \"kind\": \"Pod\",\n  \"spec\":\n" + logs,
		"after a CSV-like":      "timestamp,message\n" + paste,
	} {
		same(t, name, readText(t, variant).known(), clean.known())
	}
}

const (
	podJSON = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","namespace":"n"},"spec":{"containers":[{"name":"c"}]}}`
	podYAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n\n# note\nspec:\n  containers:\n  - name: c\n"
)

func indented(text, first, others string) string {
	return first + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+others) + "\n"
}

// framings are inputs, and the line and format of each record in them.
var framings = []struct{ name, text, want string }{
	{"JSON lines", podJSON + "\n\n" + event("2026-01-01T00:00:00Z"), "1:object 3:event"},
	{"logfmt", "level=info msg=\"a: b, c\"\n2026-05-05T10:00:00Z stderr F level=warn msg=b\nweb-1 app time=2026-05-05T10:00:00Z level=info msg=c", "1:log 2:log 3:log"},
	{"Fluent Bit's text", `[0] tail.0: [[1777975200.000000000, {}], {"log"=>"` + strings.TrimSpace(klogLine("a")) + `"}]` + "\n" + `[1] tail.0: [[1777975200.000000000, {}], {"log"=>"` + podJSON + `"}]`, "1:log 2:object"},
	{"JSON back to back", podJSON + podJSON + " " + podJSON, "1:object 1:object 1:object"},
	{"pretty JSON among prose", "Here:\n" + strings.ReplaceAll(podJSON, ",", ",\n  ") + "\nWhy?", "1:text 2:object 7:text"},
	{"array", "[\n" + podJSON + ",\n" + podJSON + "," + podJSON + "\n]", "2:object 3:object 3:object"},
	{"empty list", "{\n\"apiVersion\": \"v1\",\n\"items\": [],\n\"kind\": \"List\"\n}", ""},
	{"kind before the items", "{\"kind\":\"PriorityClassList\",\"apiVersion\":\"scheduling.k8s.io/v1\",\"items\":[\n{\"metadata\":{\"name\":\"a\"}}\n]}", "2:object"},
	{"kind after the items", "{\"items\":[\n{\"metadata\":{\"name\":\"a\"}}\n],\"kind\":\"ReplicaSetList\"}\n" + podJSON, "2:object 4:object"},
	{"list cut short", "{\"items\":[\n" + podJSON + ",\n" + podJSON[:40], "2:object 3:rejected"},
	{"JSON line cut in a string", podJSON[:40] + "\n" + podJSON, "2:object 1:rejected"},
	{"JSON line cut at a value", podJSON[:43] + "\n" + podJSON + "\n" + podJSON, "2:object 3:object 1:rejected"},
	{"JSON line cut before the last", podJSON[:43] + "\n" + podJSON + "\n", "2:object 1:rejected"},
	{"JSON line without its start", podJSON[20:] + "\n" + podJSON, "2:object 1:rejected"},
	{"unknown JSON", `{"a":1}`, "1:text"},
	{"YAML documents", "---\n" + podYAML + "---\n" + podYAML, "2:object 12:object"},
	{"YAML among prose", "My pod:\n```yaml\n" + podYAML + "```\nNote: it fails\n", "1:text 2:text 3:object 12:text 13:text"},
	{"YAML, indented under a word", "example:\n" + indented(podYAML, "    ", "    "), "1:text 2:object"},
	{"YAML, then a log", podYAML + klogLine("a"), "1:object 10:log"},
	{"YAML, then an indented log", podYAML + "    " + klogLine("a"), "1:object 10:log"},
	{"a log line in YAML", podYAML + "status:\n  message: |\n    a: b\n    " + klogLine("a"), "1:object"},
	{"YAML list", "apiVersion: v1\nitems:\n" + strings.Repeat(indented(podYAML, "- ", "  "), 2) + "kind: List\nmetadata:\n  resourceVersion: \"\"\n", "3:object 12:object"},
	{"YAML list, kind after", "items:\n  - metadata:\n      name: a\nkind: ReplicaSetList\n", "2:object"},
	{"YAML list with anchors", "kind: List\nitems:\n- &a\n  apiVersion: v1\n  kind: Pod\n  metadata: {name: a}\n- <<: *a\n  metadata: {name: b}\n", "1:object 1:object"},
	{"YAML sequence", indented(podYAML, "- ", "  ") + indented(podYAML, "- ", "  "), "1:object 10:object"},
	{"YAML after comments", "# Source: a.yaml\n\n# b\n---\n" + podYAML + "---\n# note\nprose\n", "5:object 15:text 16:text"},
	{"YAML with no separators", podYAML + "\n" + podYAML, "1:object 11:object"},
	{"YAML with elisions", strings.Replace(podYAML, "spec:\n", "  ...\n[...]\nspec:\n...\n", 1), "1:object"},
	{"YAML without its indentation", regexp.MustCompile(`(?m)^ +`).ReplaceAllString(podYAML, ""), "1:rejected"},
	{"YAML with a fence on its last line", "kind: Pod\nmetadata: {name: a}```\n", "1:object"},
	{"the inside of an HPA", "behavior:\n  scaleDown:\n    selectPolicy: Min\n---\n  minReplicas: 1\n  maxReplicas: 2\n", "1:object 5:object"},
	{"a quoted table", "> Events:\n>   Normal  Killing  5m  kubelet  m\n", "2:event"},
	{"a Markdown table", "| LAST SEEN | TYPE | REASON | OBJECT | MESSAGE |\n|---|---|---|---|---|\n| 5m | Normal | Killing | pod/a | m |\n", "3:event"},
	{"a watch with times", "2026-05-05T10:00:00Z 0s Normal Killing pod/a m\n[2026-05-05 10:00:01] web Deployment/web 1%/2% 1 3 2 4m\n", "1:event 2:object"},
	{"the message of an Event", "New size: 5; reason: All metrics below target\nNew size: large\n", "1:event 2:text"},
	{"a log line that quotes another", klogLine(`a="`+strings.TrimSpace(klogLine("b"))+`"`) + klogLine("failed: "+strings.TrimSpace(klogLine("c"))), "1:log 2:log"},
	{"last words in a description", "Name:  a\nNode:  x\n  c:\n    Message:  panic\n\nmain.main()\n" + klogLine("a") + "    Exit Code:  2\nEvents:\n  Normal  Killing  5m  kubelet  m\n", "1:object 10:event"},
	{"broken YAML", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: \"a\n", "1:rejected"},
	{"prose with colons", "error: one\nerror: two\n", "1:text 2:text"},
	{"CSV", "Export\n\n@timestamp,@message\n2026-05-05 10:00:00.000,\"a\nb\"\n,\n2026-05-05 10:00:01.000,c\n", "1:text 4:log 7:log"},
	{"CSV with a spreadsheet's dates", "@timestamp,@message\n05/06/2026 10:00,a\n05/05/2026 10:00," + klogLine("b"), "3:log 2:rejected"},
	{"semicolons", "@TIMESTAMP;@Message\n2026-05-05 10:00:00.000;a, b\n", "2:log"},
	{"tabs", "@timestamp\t@message\n2026-05-05 10:00:00.000\t\"a\" b=\"c\"\n", "2:log"},
	{"a line without its header", "Scale-down: removing empty node n1\nso it goes\n", "1:log 2:text"},
	{"a folded message", "Error updating load balancer with new hosts [a\n  b] [node\n  names limited, total number of nodes: 2], error: {\"a\":\n  1}\nprose", "1:log 5:text"},
	{"Docker lines without breaks", `{"log":"2026-05-05T10:00:00Z a","stream":"stdout","time":"2026-05-05T10:00:00Z"}` + "\n" + `{"log":"2026-05-05T10:00:00Z b","stream":"stdout","time":"2026-05-05T10:00:00Z"}`, "1:log 2:log"},
	{"a log line in a description", "Name:  a\nNamespace:  n\nNode:  x\nContainers:\n  c:\n    Message:  failed\n      " + klogLine("a") + klogLine("b"), "1:object 8:log"},
	{"an indented description, then a log", indented("Name:  a\nNamespace:  n\nNode:  x\nContainers:\n  c:\n"+klogLine("b"), "  ", "  "), "1:object 6:log"},
	{"a dump after a header", klogLine("Config: {") + "  a: 1\n}\nprose\n", "1:log 4:text"},
	{"partial lines of two streams", "2026-05-05T10:00:00Z stderr P a\n2026-05-05T10:00:00Z stdout F b\n2026-05-05T10:00:00Z stderr F c\n2026-05-05T10:00:00Z stderr P d", "1:log 2:log 4:log"},
}

func TestFraming(t *testing.T) {
	for _, test := range framings {
		same(t, test.name, readText(t, test.text).outline(), test.want)
		same(t, test.name+" with CRLF", readText(t, strings.ReplaceAll(test.text, "\n", "\r\n")).outline(), test.want)
	}
}

func TestEachWriterOfAMixedLogKeepsItsSource(t *testing.T) {
	got := readText(t, "[pod/a/x] "+klogLine("hello")+"[pod/b/x] "+klogLine("hello")+"[pod/a/x] "+klogLine("Scale-down: removing empty node n1"))
	same(t, "sources", []schema.Source{got.Records[0].Source, got.Records[1].Source}, []schema.Source{schema.SourceAutoscaler, schema.SourceLog})
}
