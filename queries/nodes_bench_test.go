package queries_test

import (
	"fmt"
	"testing"
	"time"

	"backwake/internal/store"
	"backwake/internal/storetest"
	"backwake/queries"
	"backwake/schema"
)

// BenchmarkNodeViews reads each view whole. No days gives the cost of planning,
// which every explain pays; the others should grow in step with their days.
func BenchmarkNodeViews(b *testing.B) {
	for _, days := range []int{0, 36, 365} {
		from := busyCluster(b, days)
		for _, view := range []string{"scale_ups", "node_removals", "removal_blockers", "descheduler_runs", "evictions", "preemptions"} {
			b.Run(fmt.Sprintf("%s/%d-days", view, days), func(b *testing.B) {
				for b.Loop() {
					rows, err := queries.Actions[schema.Action](b.Context(), from.Reader(), view, queries.Everything)
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(len(rows)), "rows")
				}
			})
		}
	}
}

// busyCluster is a synthetic one of 20 groups that adds and drains a node every
// 5 minutes, so that 1,000 nodes turn over twice a week.
func busyCluster(b *testing.B, days int) *store.Store {
	const input, period = 1, 5 * time.Minute
	into := storetest.Open(b)
	var batch schema.Batch
	for cycle := range days * int(24*time.Hour/period) {
		start := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(cycle) * period)
		for i, fact := range busyCycle(cycle) {
			fact.Position = schema.Position{Input: input, Line: uint64(cycle), Item: uint32(i)}
			fact.Time, fact.Format, fact.Text = start.Add(time.Duration(i)*50*time.Millisecond), schema.FormatLog, fmt.Sprint(fact.Kind, " ", fact.Object.Name, fact.Node)
			batch.Facts = append(batch.Facts, fact)
		}
		if (cycle+1)%int(24*time.Hour/period) == 0 {
			if err := into.Write(b.Context(), &batch); err != nil {
				b.Fatal(err)
			}
			batch.Reset()
		}
	}
	if err := into.Commit(b.Context(), []schema.Input{{ID: input, Path: "busy.log"}}); err != nil {
		b.Fatal(err)
	}
	return into
}

func busyCycle(cycle int) []schema.Fact {
	group, node, old := fmt.Sprint("group-", cycle%20), fmt.Sprint("ip-", cycle+1000), fmt.Sprint("ip-", cycle)
	pod := func(n int) schema.Ref {
		return schema.Ref{Namespace: "shop", Name: fmt.Sprintf("app%d-%d", n, cycle), UID: fmt.Sprint(cycle, "/", n)}
	}
	var facts []schema.Fact
	for n := range 10 {
		facts = append(facts, schema.Fact{Kind: schema.FactPodCreated, Object: pod(n)}, schema.Fact{Kind: schema.FactPodScheduled, Object: pod(n), Node: old})
	}
	grow := schema.Fact{Kind: schema.FactScaleUp, Actor: schema.ActorAutoscaler, Group: group, From: new(int32(50)), To: new(int32(51)), Detail: schema.StagePlanned.Detail()}
	credit := grow
	credit.Names, credit.Detail = []string{pod(0).Key()}, schema.StageCredited.Detail()
	return append(facts,
		schema.Fact{Kind: schema.FactDeschedulerRun, Reason: schema.RunOpens},
		schema.Fact{Kind: schema.FactEviction, Actor: schema.ActorDescheduler, Object: pod(1), Outcome: schema.OutcomeSucceeded},
		schema.Fact{Kind: schema.FactDeschedulerRun, To: new(int32(1))},
		schema.Fact{Kind: schema.FactPreemption, Object: pod(2), Related: schema.Ref{UID: pod(3).UID}},
		schema.Fact{Kind: schema.FactPodPending, Actor: schema.ActorAutoscaler, Object: pod(0)},
		grow, credit,
		schema.Fact{Kind: schema.FactNodeAdded, Node: node},
		schema.Fact{Kind: schema.FactScaleUpResult, Group: group, Outcome: schema.OutcomeSucceeded},
		schema.Fact{Kind: schema.FactRemovalBlocked, Node: fmt.Sprint("ip-", cycle/10), Reason: string(schema.BlockerLocalStorage), Object: schema.Ref{Name: "cache-0"}},
		schema.Fact{Kind: schema.FactNodeRemoval, Node: old, Names: []string{pod(4).Name}, Detail: schema.StageDecided.Detail()},
		schema.Fact{Kind: schema.FactEviction, Actor: schema.ActorAutoscaler, Object: pod(4)},
		schema.Fact{Kind: schema.FactNodeGone, Node: old},
	)
}
