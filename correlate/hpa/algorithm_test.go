package hpa

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"backwake/correlate/manager"
	"backwake/schema/kube"
)

// upstreamCase is an entry of testdata/cases.json, which describes its fields.
type upstreamCase struct {
	Name, Step           string
	Behavior             *kube.Behavior
	Min, Max             int32
	Current, Recommended int32
	History              []struct{ SecondsAgo, Change int32 }
	Recommendations      []struct{ SecondsAgo, Replicas int32 }
	Expect               expectation
	Before126            *expectation `json:"expectBefore1_26"`
}

type expectation struct {
	Replicas int32
	Reason   string
	Sizes    []int32
}

func (c upstreamCase) rules(minor int) rules {
	settings := manager.Defaults()
	settings.Minor = minor
	return rulesOf(kube.HPA{Spec: kube.HPASpec{MinReplicas: &c.Min, MaxReplicas: c.Max, Behavior: c.Behavior}}, settings)
}

func (c upstreamCase) checkRate(t *testing.T, minor int, want expectation) {
	var history []past
	for _, rescale := range c.History {
		history = append(history, past{seconds(rescale.SecondsAgo), rescale.Change})
	}
	if size, reason := c.rules(minor).limit(c.Current, c.Recommended, history); size != want.Replicas || reason != want.Reason {
		t.Errorf("1.%d gives %d (%s), want %d (%s)", minor, size, reason, want.Replicas, want.Reason)
	}
}

func TestUpstreamCases(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []upstreamCase }
	if err := json.Unmarshal(text, &file); err != nil || len(file.Cases) == 0 {
		t.Fatal(err, len(file.Cases))
	}
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			switch c.Step {
			case "rate":
				c.checkRate(t, 37, c.Expect)
				if c.Before126 != nil {
					c.checkRate(t, 25, *c.Before126)
				}
			case "stabilize":
				var recommendations []past
				for _, earlier := range c.Recommendations {
					recommendations = append(recommendations, past{seconds(earlier.SecondsAgo), earlier.Replicas})
				}
				if size := c.rules(37).stabilize(c.Current, c.Recommended, recommendations); size != c.Expect.Replicas {
					t.Errorf("got %d, want %d", size, c.Expect.Replicas)
				}
			default:
				sizes := []int32{c.Current}
				for _, s := range c.rules(37).run(c.Current, c.Recommended) {
					sizes = append(sizes, s.ToSize)
				}
				if !slices.Equal(sizes, c.Expect.Sizes) {
					t.Errorf("got %v, want %v", sizes, c.Expect.Sizes)
				}
			}
		})
	}
}

// Whatever the policies, a simulation moves one way, never past its goal, and
// ends where the range lets it.
func TestSimulationConverges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	size := func() int32 { return 1 + random.Int32N(200) }
	scalingRules := func() kube.ScalingRules {
		written := kube.ScalingRules{WindowSeconds: new(random.Int32N(400)), SelectPolicy: []string{selectMax, selectMin}[random.IntN(2)]}
		for range 1 + random.IntN(3) {
			policyType := []Limit{LimitPods, LimitPercent}[random.IntN(2)]
			written.Policies = append(written.Policies, kube.ScalingPolicy{Type: string(policyType), Value: size(), PeriodSeconds: size()})
		}
		return written
	}
	for range 300 {
		c := upstreamCase{Min: size(), Behavior: &kube.Behavior{ScaleUp: scalingRules(), ScaleDown: scalingRules()}, Recommended: size()}
		c.Max = c.Min + size()
		c.Current = c.Min + random.Int32N(c.Max-c.Min)
		goal, last := min(max(c.Recommended, c.Min), c.Max), c.Current
		for _, s := range c.rules(37).run(c.Current, c.Recommended) {
			if d := directionOf(c.Current, goal); s.direction != d || d.beyond(s.ToSize, goal) || *s.FromSize != last {
				t.Fatalf("%+v: step %s on the way to %d", c, s.change(), goal)
			}
			last = s.ToSize
		}
		if last != goal {
			t.Fatalf("%+v: ended at %d, want %d", c, last, goal)
		}
	}
}
