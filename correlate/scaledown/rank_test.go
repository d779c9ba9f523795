package scaledown

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"
)

// upstreamCases is testdata/cases.json, which describes its fields.
type upstreamCases struct {
	Pods map[string]struct {
		Node, Phase, UID, DeletionCost     string
		Ready                              bool
		ReadySecondsAgo, CreatedSecondsAgo *int
		Restarts, SidecarRestarts          int32
	}
	Pairs []struct {
		Name, A, B                       string
		RankA, RankB                     int
		Logarithmic, DeletionCostEnabled *bool
		Expect                           struct{ DeletedFirst, Rule string }
	}
	SixRuleOrders []struct{ Expect []string }
	Selections    []struct {
		Name                  string
		Pods, Related, Expect []string
		Delete                int
	}
}

var (
	sortTime = time.Date(2025, 3, 14, 10, 0, 0, 0, time.UTC)
	current  = ranking{now: sortTime, colocation: true, cost: true, logarithmic: true, sidecars: true}
)

func readCases(t *testing.T) upstreamCases {
	text, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases upstreamCases
	if err := json.Unmarshal(text, &cases); err != nil || len(cases.Pairs)*len(cases.SixRuleOrders)*len(cases.Selections) == 0 {
		t.Fatal("no cases:", err)
	}
	return cases
}

func (c upstreamCases) candidates(names ...string) []candidate {
	ago := func(seconds *int) time.Time {
		if seconds == nil {
			return time.Time{}
		}
		return sortTime.Add(-time.Duration(*seconds) * time.Second)
	}
	var all []candidate
	for _, name := range names {
		p := c.Pods[name]
		all = append(all, candidate{
			name: name, uid: p.UID, node: p.Node, scheduled: p.Node != "", phase: p.Phase, ready: p.Ready,
			readySince: ago(p.ReadySecondsAgo), created: ago(p.CreatedSecondsAgo),
			cost: deletionCost(p.DeletionCost), restarts: p.Restarts, sidecarRestarts: p.SidecarRestarts,
		})
	}
	return all
}

func namesOf(pods []candidate) []string {
	var names []string
	for _, p := range pods {
		names = append(names, p.name)
	}
	return names
}

func TestUpstreamPairs(t *testing.T) {
	rules := map[string]Rule{
		"none": RuleTie, "node": RuleUnscheduled, "phase": RulePhase, "ready": RuleNotReady, "cost": RuleDeletionCost, "colocation": RuleColocation,
		"readyTime": RuleReadyAge, "restarts": RuleRestarts, "sidecarRestarts": RuleRestarts, "creationTime": RuleCreationAge,
		"readyTime-uid": RuleUID, "creationTime-uid": RuleUID,
	}
	cases := readCases(t)
	for _, pair := range cases.Pairs {
		r, pods := current, cases.candidates(pair.A, pair.B)
		r.logarithmic, r.cost = pair.Logarithmic == nil || *pair.Logarithmic, pair.DeletionCostEnabled == nil || *pair.DeletionCostEnabled
		pods[0].neighbours, pods[1].neighbours = pair.RankA, pair.RankB
		order, rule := r.compare(pods[0], pods[1])
		reversed, _ := r.compare(pods[1], pods[0])
		if first := []string{"a", "tie", "b"}[order+1]; first != pair.Expect.DeletedFirst || rule != rules[pair.Expect.Rule] || reversed != -order {
			t.Errorf("%s: %s goes first by %s (reversed %d), want %+v", pair.Name, first, rule, reversed, pair.Expect)
		}
	}
}

func TestUpstreamSixRuleOrders(t *testing.T) {
	cases, random := readCases(t), rand.New(rand.NewPCG(1, 2))
	for _, order := range cases.SixRuleOrders {
		for range 20 {
			pods := cases.candidates(order.Expect...)
			random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
			victims, survivors := ranking{now: sortTime, sidecars: true}.choose(pods, len(pods)-1)
			if got := namesOf(slices.Concat(victims, survivors)); !slices.Equal(got, order.Expect) {
				t.Fatalf("got %v, want %v", got, order.Expect)
			}
		}
	}
}

func TestUpstreamSelections(t *testing.T) {
	cases := readCases(t)
	for _, selection := range cases.Selections {
		pods := cases.candidates(selection.Pods...)
		countNeighbours(pods, cases.candidates(selection.Related...))
		if victims, _ := current.choose(pods, selection.Delete); !slices.Equal(namesOf(victims), selection.Expect) {
			t.Errorf("%s: got %v, want %v", selection.Name, namesOf(victims), selection.Expect)
		}
	}
}

// However the controller's cache was ordered, its choice must not read as a
// contradiction, although the comparison is not transitive.
func TestAnyRealChoiceIsExplained(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 2000 {
		pods := make([]candidate, 2+random.IntN(10))
		for i := range pods {
			created := sortTime.Add(-time.Duration(60+random.IntN(3)*4+random.IntN(2)*100) * time.Second)
			pods[i] = candidate{
				name: string(rune('a' + i)), uid: string(rune('a'+random.IntN(26))) + string(rune('a'+i)), scheduled: true, phase: "Running",
				created: created, restarts: random.Int32N(4) / 3, neighbours: random.IntN(2),
			}
			if random.IntN(4) > 0 {
				pods[i].ready, pods[i].readySince = true, created.Add(time.Duration(random.IntN(2)*4)*time.Second)
			}
		}
		victims, survivors := current.choose(pods, 1+random.IntN(len(pods)-1))
		for _, victim := range victims {
			if v := current.judge(victim, survivors, pods); v.rule == RuleUnknown {
				t.Fatalf("round %d: %s: %s", round, victim.name, v.why)
			}
		}
	}
}
