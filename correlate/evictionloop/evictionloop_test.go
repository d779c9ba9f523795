package evictionloop_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"backwake/correlate/evictionloop"
	"backwake/internal/storetest"
	"backwake/schema"
)

// logged is a synthetic log with a run for each letter: E evicts shop/web, D
// does so in a dry run, o evicts another workload, and a dash evicts nothing.
func logged(runs string) string {
	var log strings.Builder
	for i, run := range runs {
		header := fmt.Sprintf("I0314 10:%02d:01.100000 1 main.go:1] ", 2*i)
		message, workload, total := "Evicted pod", "web", 1
		switch run {
		case 'D':
			message += " in dry run mode"
		case 'o':
			workload = "other"
		case '-':
			total = 0
		}
		if total > 0 {
			fmt.Fprintf(&log, "%s%q pod=\"shop/%s-6469d967-sdqq%c\" strategy=\"RemoveDuplicates\" node=\"n\"\n", header, message, workload, "bcdfghjk"[i])
		}
		fmt.Fprintf(&log, "%s\"Number of evicted pods\" totalEvicted=%d\n", header, total)
	}
	return log.String()
}

// reported is the same as Events, with or without those of the descheduler's Jobs.
func reported(runs string, jobs bool) string {
	const event = `{"kind":"Event","apiVersion":"v1","metadata":{"name":"%s-%d"},"involvedObject":{"kind":%[1]q,"namespace":"shop","name":%[3]q},` +
		`"reason":%q,"message":%q,"lastTimestamp":"2025-03-14T10:%02[2]d:0%[6]dZ"}` + "\n"
	var events strings.Builder
	for i, run := range runs {
		if jobs {
			fmt.Fprintf(&events, event, "CronJob", 2*i, "descheduler", "SuccessfulCreate", fmt.Sprint("Created job descheduler-", 29032440+2*i), 0)
		}
		if run == 'E' {
			fmt.Fprintf(&events, event, "Pod", 2*i, fmt.Sprintf("web-6469d967-sdqq%c", "bcdfghjk"[i]), "RemoveDuplicates", "pod evicted by sigs.k8s.io/descheduler", 5)
		}
	}
	return events.String()
}

func describe(incidents []schema.Incident) string {
	var text strings.Builder
	for _, incident := range incidents {
		details := incident.Details.(evictionloop.Details)
		fmt.Fprintf(&text, "%s %s %s streak=%d every=%v quiet=%d", incident.Subject, incident.Cause.Name, incident.Cause.Confidence, details.Streak, details.PeriodSeconds, details.QuietRuns)
	}
	return text.String()
}

func TestThreeRunsInARow(t *testing.T) {
	cases := map[string]struct{ input, want string }{
		"three":              {logged("EEE"), "shop/web RemoveDuplicates proven streak=3 every=120 quiet=0"},
		"ended":              {logged("-EEEE-o"), "shop/web RemoveDuplicates proven streak=4 every=120 quiet=2"},
		"a quiet run":        {logged("EE-EE"), ""},
		"another workload":   {logged("EEoE"), ""},
		"dry runs":           {logged("DDDD"), ""},
		"events and jobs":    {reported("EEE", true), "shop/web RemoveDuplicates proven streak=3 every=120 quiet=0"},
		"jobs in between":    {reported("E-E-E", true), ""},
		"events and no jobs": {reported("E-E-E", false), "shop/web RemoveDuplicates likely streak=3 every=240 quiet=0"},
	}
	inputs := map[string]string{}
	for name, c := range cases {
		inputs[name] = c.input
	}
	found := storetest.IncidentsOf(t, schema.EvictionLoop, inputs)
	for name, c := range cases {
		if got := describe(found[name]); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFlappingIncidentTellsOfTheLoopInstead(t *testing.T) {
	input := filepath.Join(storetest.Recording(t, "flap-descheduler"), "input")
	for path, want := range map[string]string{input: "", filepath.Join(input, "descheduler"): "shop/web RemoveDuplicates proven streak=5 every=120 quiet=0"} {
		var loops []schema.Incident
		for _, incident := range storetest.Report(t, storetest.Load(t, path)).Incidents {
			if incident.Kind == schema.EvictionLoop {
				loops = append(loops, incident)
			}
		}
		if got := describe(loops); got != want {
			t.Errorf("%s: got %q, want %q", filepath.Base(path), got, want)
		}
	}
}
