// Package manager follows the controller manager's version and flags, which
// change what its algorithms do and show in no object.
package manager

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unique"

	"backwake/schema"
)

// The flags that the replays heed.
const (
	flagTolerance  = "horizontal-pod-autoscaler-tolerance"
	flagDownWindow = "horizontal-pod-autoscaler-downscale-stabilization"
	flagSyncPeriod = "horizontal-pod-autoscaler-sync-period"
	flagGates      = "feature-gates"
)

// Flags lists the flags that Read heeds.
func Flags() []string { return []string{flagTolerance, flagDownWindow, flagSyncPeriod, flagGates} }

// Settings is the controller manager at one time.
type Settings struct {
	// Minor is the 34 of Kubernetes 1.34, or 0 if no record shows it.
	Minor                  int
	Tolerance              float64
	DownWindow, SyncPeriod time.Duration
	// Started is when it last lost what it keeps in memory, if that was logged.
	Started time.Time

	gates string
}

// Defaults is a current release with no flags.
func Defaults() Settings {
	return Settings{Tolerance: 0.1, DownWindow: 5 * time.Minute, SyncPeriod: 15 * time.Second}
}

// Since reports whether the release is that minor or later. An unknown one is
// taken to be current.
func (s Settings) Since(minor int) bool { return s.Minor == 0 || s.Minor >= minor }

// Enabled reports whether a feature gate is on, given the minor from which it
// is on by default.
func (s Settings) Enabled(gate string, since int) bool {
	if strings.Contains(s.gates, gate+"=") {
		return strings.Contains(s.gates, gate+"=true")
	}
	return s.Since(since)
}

// History is the settings over time.
type History []change

type change struct {
	time     time.Time
	settings Settings
}

// Agents are the releases that the user agents of the manager's writes show.
type Agents []note

// With adds those of some more writes.
func (a Agents) With(writes ...schema.Object) Agents {
	const many = 8192
	for _, write := range writes {
		if version, ok := strings.CutPrefix(write.UserAgent, schema.ActorControllerManager+"/"); ok {
			if len(a) == cap(a) && len(a) >= many {
				a = a.thinned()
			}
			// A few releases make all the writes, so their text is shared.
			a = append(a, note{time: write.Time, key: keyAgent, value: unique.Make(version).Value()})
		}
	}
	return a
}

// thinned keeps only the ends of each release's run of writes, and room for as many again.
func (a Agents) thinned() Agents {
	slices.SortFunc(a, compareNotes)
	kept := a[:0]
	for i, n := range a {
		if i == 0 || i == len(a)-1 || n.value != kept[len(kept)-1].value || n.value != a[i+1].value {
			kept = append(kept, n)
		}
	}
	return slices.Grow(kept, len(kept))
}

// Read builds the history from FactFlag and FactVersion facts, and from the agents, which it takes over.
func Read(facts []schema.Fact, agents Agents) History {
	notes := agents
	for _, fact := range facts {
		switch {
		case fact.Kind == schema.FactVersion && fact.Actor == schema.ActorControllerManager && fact.Format == schema.FormatLog:
			notes = append(notes, note{time: fact.Time, key: keyStart, value: fact.Reason})
		case fact.Kind == schema.FactFlag && (fact.Key != flagGates || fact.Source == schema.SourceControllerManager):
			notes = append(notes, note{time: fact.Time, key: fact.Key, value: fact.Reason})
		}
	}
	slices.SortFunc(notes, compareNotes)
	var history History
	current := Defaults()
	for _, note := range notes {
		if next := note.applyTo(current); next != current {
			history, current = append(history, change{note.time, next}), next
		}
	}
	return history
}

// At returns the settings in force. Before any version was seen, it takes the
// first that was.
func (h History) At(t time.Time) Settings {
	settings := Defaults()
	later := sort.Search(len(h), func(i int) bool { return h[i].time.After(t) })
	if later > 0 {
		settings = h[later-1].settings
	}
	for _, next := range h[later:] {
		if settings.Minor != 0 {
			break
		}
		settings.Minor = next.settings.Minor
	}
	return settings
}

// note is one thing seen: a flag, a start or a user agent.
type note struct {
	time       time.Time
	key, value string
}

func compareNotes(a, b note) int {
	return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value))
}

const (
	keyStart = "(start)"
	keyAgent = "(agent)"
)

func (n note) applyTo(s Settings) Settings {
	switch n.key {
	case keyStart:
		s.Started, s.Minor = n.time, cmp.Or(minorOf(n.value), s.Minor)
	case keyAgent:
		s.Minor = cmp.Or(minorOf(n.value), s.Minor)
	case flagGates:
		s.gates = n.value
	case flagTolerance:
		if tolerance, err := strconv.ParseFloat(n.value, 64); err == nil {
			s.Tolerance = tolerance
		}
	case flagDownWindow:
		if window, err := time.ParseDuration(n.value); err == nil {
			s.DownWindow = window
		}
	case flagSyncPeriod:
		if period, err := time.ParseDuration(n.value); err == nil && period > 0 {
			s.SyncPeriod = period
		}
	}
	return s
}

// minorOf reads "v1.34.3-eks-1" as 34, and anything else as 0.
func minorOf(version string) int {
	rest, _ := strings.CutPrefix(version, "v1.")
	digits, _, _ := strings.Cut(rest, ".")
	minor, _ := strconv.Atoi(digits)
	return minor
}
