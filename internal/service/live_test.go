package service_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"backwake/internal/storetest"
)

// problem is what the tests read of a line that the program prints.
type problem struct {
	ID      string
	Cause   struct{ Type, Confidence string }
	Details struct{ Cycles []struct{} }
}

func problems(t *testing.T, consumers ...*process) []problem {
	t.Helper()
	var told []problem
	for _, consumer := range consumers {
		for line := range strings.Lines(consumer.stdout.String()) {
			if strings.HasSuffix(line, "\n") {
				told = append(told, problem{})
				must(t, json.Unmarshal([]byte(line), &told[len(told)-1]))
			}
		}
	}
	return told
}

// cycles gives a removal and a scale-up at each of the minutes.
func cycles(group string, minutes ...int) []string {
	var lines []string
	for _, minute := range minutes {
		lines = append(lines,
			fmt.Sprintf("I%s.000000       1 scale_down.go:938] Scale-down: removing empty node node-%d", klogTime(minute), minute), scaleUp(minute+7, group))
	}
	return lines
}

// hook is a webhook that answers with its status, and keeps the bodies that it accepts.
type hook struct {
	url             string
	status, refused atomic.Int32
	bodies          output
}

func newHook(t *testing.T, status int32) *hook {
	t.Helper()
	h := &hook{}
	h.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := int(h.status.Load())
		if body, _ := io.ReadAll(r.Body); status == http.StatusOK {
			fmt.Fprintf(&h.bodies, "%s\n", body)
		} else {
			h.refused.Add(1)
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/hunter2"
	return h
}

func (h *hook) accepted() int { return strings.Count(h.bodies.String(), "\n") }

func TestEachStateOfAProblemIsToldOnce(t *testing.T) {
	t.Parallel()
	at, into, webhook := sharedBroker(t).topic(t, 2, nil), embedded(t), newHook(t, http.StatusServiceUnavailable)
	command := at.stream(into, "--webhook", webhook.url)
	consumers := []*process{start(t, command...), start(t, command...)}
	at.awaitMembers(2)
	at.send(cycles("<!here>", 10)...)
	at.awaitCommitted(2)
	at.produce(at.client, records(1, cycles("<!here>", 31)...)...)
	eventually(t, "the webhook is tried again", func() bool { return webhook.refused.Load() > 1 })
	webhook.status.Store(http.StatusOK)
	eventually(t, "the problem is posted", func() bool { return webhook.accepted() == 1 })

	var body struct{ Text, ID string }
	must(t, json.Unmarshal([]byte(webhook.bodies.String()), &body))
	contains(t, body.Text, "Nodes flap in &lt;!here&gt;")
	contains(t, run(t, "report", body.ID, into.flag).stdout.String(), "Nodes flap in <!here>")
	contains(t, run(t, "sql", "SELECT id FROM incidents", into.flag).stdout.String(), body.ID)

	// The copies are no news, and the earlier cycle is.
	at.send(append(cycles("<!here>", 10, 31), cycles("<!here>", -20)...)...)
	eventually(t, "the change is posted", func() bool { return webhook.accepted() == 2 })
	for _, consumer := range consumers {
		consumer.terminate()
	}
	told := map[int]string{}
	all := problems(t, append(consumers, at.drain(into, "--webhook", webhook.url))...)
	for _, problem := range all {
		told[len(problem.Details.Cycles)] = problem.ID
	}
	equal(t, "ids by cycles", told, map[int]string{2: body.ID, 3: body.ID})
	equal(t, "printed and posted", []int{len(all), webhook.accepted()}, []int{2, 2})
}

func TestAProblemOutlivesItsWindow(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	consumer := start(t, at.stream(into, "--lookback=1h")...)
	at.send(cycles("workers", 10, 31)...)
	consumer.awaitPage("/metrics", `backwake_incidents{kind="node-flapping",severity="problem"} 1`)
	consumer.awaitPage("/metrics", `backwake_alerts_total{destination="output",outcome="sent"} 1`)
	// Alone, this cycle would be no problem.
	at.send(cycles("workers", 3*24*60)...)
	consumer.await("it is told again", func() bool { return len(problems(t, consumer)) == 2 })
	equal(t, "cycles", len(problems(t, consumer)[1].Details.Cycles), 3)
}

func TestLateEvidenceChangesTheCauseOfTheSameIncident(t *testing.T) {
	t.Parallel()
	at, into := sharedBroker(t).topic(t, 1, nil), embedded(t)
	input := filepath.Join(storetest.Recording(t, "flap-descheduler"), "input")
	tell := func(files ...string) problem {
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(input, file))
			must(t, err)
			at.send(strings.Split(string(text), "\n")...)
		}
		told := problems(t, at.drain(into, recordingYearFlag))
		if len(told) != 1 {
			t.Fatalf("after %s, told of %+v", files, told)
		}
		return told[0]
	}
	first := tell("cluster-autoscaler.log")
	// The next consumer must not lean on finding the autoscaler's lines freshly stored.
	into.exec("ALTER TABLE fact_rows UPDATE ingested_at = ingested_at - 86400 WHERE 1 SETTINGS mutations_sync = 1")
	into.exec("ALTER TABLE object_rows UPDATE ingested_at = ingested_at - 86400 WHERE 1 SETTINGS mutations_sync = 1")
	later := tell("audit.log")
	if later.ID != first.ID || first.Cause.Type == "descheduler" || later.Cause.Type != "descheduler" {
		t.Errorf("told of %+v, and then of %+v", first, later)
	}
}

func TestAWebhookThatRefusesIsNamedButNotQuoted(t *testing.T) {
	t.Parallel()
	at, into, webhook := sharedBroker(t).topic(t, 1, nil), embedded(t), newHook(t, http.StatusNotFound)
	at.send(cycles("workers", 10, 31)...)
	consumer := at.drain(into, "BACKWAKE_WEBHOOK="+webhook.url, "--format=text")
	contains(t, consumer.stdout.String(), "Nodes flap in workers")
	if said := consumer.stderr.String(); !strings.Contains(said, "status 404") || strings.Contains(said, "hunter2") {
		t.Error(said)
	}
	// Once the URL is put right, it gets what it missed.
	webhook.status.Store(http.StatusOK)
	equal(t, "printed again", at.drain(into, "BACKWAKE_WEBHOOK="+webhook.url+"/right").stdout.String(), "")
	equal(t, "refused and accepted", []int{int(webhook.refused.Load()), webhook.accepted()}, []int{1, 1})
}
