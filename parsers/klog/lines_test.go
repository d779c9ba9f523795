package klog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fastjson"

	"backwake/schema"
)

const usualLine = "I0505 23:00:18.881836       1 scale_up.go:533] Final scale-up plan: [{a 1->2 (max: 5)}]"

func TestParseHeader(t *testing.T) {
	check := func(line, want string) {
		t.Helper()
		got := ""
		if h, message, ok := ParseHeader(line); ok {
			got = fmt.Sprintf("%s|%d-%d|%s+%s|%s|%s", h.Level, h.Month, h.Day, h.Clock, h.Slack, h.Caller, message)
		}
		if got != want {
			t.Errorf("ParseHeader(%q)\n got %s\nwant %s", line, got, want)
		}
	}
	check(usualLine, "info|5-5|23h0m18.881836s+0s|scale_up.go:533|Final scale-up plan: [{a 1->2 (max: 5)}]")
	check("W0229 00:00:01.000001 1229586 a.go:1]  two blanks", "warning|2-29|1.000001s+0s|a.go:1| two blanks")
	check("I112311:15:56.191019 1 utils.go:521] lost blank", "info|11-23|11h15m56.191019s+0s|utils.go:521|lost blank")
	check("I112311:15:56.1910191utils.go:521]no blanks", "info|11-23|11h15m56.191019s+0s|utils.go:521|no blanks")
	check("E0101 01:00:00.000000\u00a0\u00a0 1 a.go:1] from a page", "error|1-1|1h0m0s+0s|a.go:1|from a page")
	check("0505 01:00:00.000000 1 a.go:1] first letter lost", "|5-5|1h0m0s+0s|a.go:1|first letter lost")
	check("F0505 01:00:00 a.go:1] no fraction", "fatal|5-5|1h0m0s+1s|a.go:1|no fraction")
	check("I0505 01:00:00.000000 plan: [{a 1->2}] x[1]", "info|5-5|1h0m0s+0s||plan: [{a 1->2}] x[1]")
	for _, other := range []string{"", "I0505", "I1305 01:00:00.000000 1 a.go:1] x", "I0505 25:00:00.000000 1 a.go:1] x", "0505 01:00:00 lunch", "Inspect the node first"} {
		check(other, "")
	}
}

func render(record schema.Record, ok bool) string {
	if !ok {
		return ""
	}
	return fmt.Sprintf("%s|%s|%s|%s", record.Time.Format(time.RFC3339Nano), record.Level, record.Caller, record.Message)
}

func TestFromJSON(t *testing.T) {
	check := func(line, want string) {
		t.Helper()
		if got := render(FromJSON(fastjson.MustParse(line))); got != want {
			t.Errorf("FromJSON(%s)\n got %s\nwant %s", line, got, want)
		}
	}
	check(`{"ts":1741946400425.5,"caller":"evictions/evictions.go:551","msg":"Evicted pod","v":1,"pod":{"name":"web-1","namespace":"shop"},"reason":"","n":3}`,
		`2025-03-14T10:00:00.4255Z|info|evictions.go:551|"Evicted pod" pod="shop/web-1" reason="" n=3`)
	check(`{"ts":1741946400.5,"msg":"Scale-up: setting group a size to 2\n","v":0}`, `2025-03-14T10:00:00.5Z|info||Scale-up: setting group a size to 2`)
	check(`{"ts":1741946400.5,"msg":"Failed","err":"a \"b\"\nc"}`, `2025-03-14T10:00:00.5Z|error||"Failed" err="a \"b\"\nc"`)
	check(`{"ts":1741946400.5,"msg":"Event occurred","v":0,"message":"Deleted pod: a"}`, `2025-03-14T10:00:00.5Z|info||"Event occurred" message="Deleted pod: a"`)
	check(`{"level":"DEBUG","time":"2025-03-14T10:00:00.1Z","message":"x","Node":{"name":"n1"},"pods":[{"name":"a","namespace":"b"}],"all":[{"Node":{"name":"n1"}}]}`,
		`2025-03-14T10:00:00.1Z|debug||"x" Node="n1" pods=["b/a"] all=[{"Node":{"name":"n1"}}]`)
	check(`{"message":"deleted node","commit":"4ff8cfe"}`, `0001-01-01T00:00:00Z|info||"deleted node" commit="4ff8cfe"`)
	check(`{"message":"a shipper's line","stream":"stderr"}`, "")
}

func TestParseConsole(t *testing.T) {
	check := func(line, want string) {
		t.Helper()
		for _, form := range []string{line, strings.ReplaceAll(line, "\t", " "), strings.ReplaceAll(line, "\t", "    ")} {
			if got := render(ParseConsole(form)); got != want {
				t.Errorf("ParseConsole(%q)\n got %s\nwant %s", form, got, want)
			}
		}
	}
	check("2023-08-09T07:52:34.298Z\tINFO\tcontroller.termination\tcordoned node\t{\"commit\": \"d01\", \"node\": \"n1\"}",
		`2023-08-09T07:52:34.298Z|info||"cordoned node" logger="controller.termination" commit="d01" node="n1"`)
	check("2023-08-09T07:52:34.298Z\tERROR\tcontroller\trequesting {\"cpu\":\"1\"} from a\t{\"n\": {\"m\": 1}}",
		`2023-08-09T07:52:34.298Z|error||"requesting {\"cpu\":\"1\"} from a" logger="controller" n={"m":1}`)
	check("1.6915675542e+09\tINFO\tsetup\tapp/main.go:7\tstarting", `2023-08-09T07:52:34.2Z|info|main.go:7|"starting" logger="setup"`)
	check("INFO\tcontroller.node\tdeleted node", `0001-01-01T00:00:00Z|info||"deleted node" logger="controller.node"`)
	check("ERROR is what it printed", "")
	check("2023-08-09T07:52:34.298Z\tstderr F text", "")
}

func TestParseLogfmt(t *testing.T) {
	check := func(line, want string) {
		t.Helper()
		if got := render(ParseLogfmt(line)); got != want {
			t.Errorf("ParseLogfmt(%s)\n got %s\nwant %s", line, got, want)
		}
	}
	check(`level=info ts=2025-03-14T10:00:00.5Z caller=cmd/main.go:42 msg="Evicted pod" pod=shop/web-1 err="a \"b\""`,
		`2025-03-14T10:00:00.5Z|info|main.go:42|"Evicted pod" pod=shop/web-1 err="a \"b\""`)
	check(`time="2025-03-14T11:00:00+01:00" level=warning msg="All records are up to date"`, `2025-03-14T10:00:00Z|warning||All records are up to date`)
	check(`level=ERROR msg=failed time=5s`, `0001-01-01T00:00:00Z|error||"failed" time=5s`)
	check(`ts=2025-03-14T10:00:00Z level=info msg="cut sho`, `2025-03-14T10:00:00Z|info||"" msg="cut sho`)
	check(`level=debug`, "")
	check(`time=5s password=a`, "")
}

func FuzzLines(f *testing.F) {
	f.Add(`level=info ts=2025-03-14T10:00:00.5Z msg="a b" c=d`)
	f.Add(usualLine)
	f.Add("2023-08-09T07:52:34.298Z\tINFO\tcontroller\tx {\"a\":1}\t{\"node\": {\"name\":\"n\"}}")
	f.Add(`{"ts":1741946400.5,"msg":"x","pods":[{"name":"a"}],"err":"\n"}`)
	f.Fuzz(func(t *testing.T, line string) {
		if h, message, ok := ParseHeader(line); ok && (!strings.HasSuffix(line, message) || h.Clock < 0 || h.Clock > 24*time.Hour+time.Second) {
			t.Errorf("got %+v and %q", h, message)
		}
		ParseLogfmt(line)
		record, _ := ParseConsole(line)
		if v, err := fastjson.Parse(line); err == nil {
			record, _ = FromJSON(v)
		}
		for _, message := range []string{line, record.Message} {
			_, fields := Split(message)
			fields.Get("absent")
		}
	})
}

func BenchmarkParseHeader(b *testing.B) {
	for b.Loop() {
		ParseHeader(usualLine)
	}
}
