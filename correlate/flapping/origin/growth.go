package origin

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

const (
	// rolloutTime is how long an old ReplicaSet may wait for a new one's pods.
	rolloutTime = 15 * time.Minute
	// recreateTime is how long a new ReplicaSet may wait for an old one's pods to stop.
	recreateTime = 2 * time.Minute
)

// creditGrowth credits the replicas that owners were given. A Deployment's
// ReplicaSet says how many; the write just before says who asked.
func (t *Tracer) creditGrowth() {
	orders := t.orders()
	steps := map[string][]*schema.Fact{}
	for i, fact := range t.Facts {
		if fact.Kind == schema.FactReplicaSetScaled {
			deployment := t.deploymentOf(fact.Object).Key()
			steps[deployment] = append(steps[deployment], &t.Facts[i])
		}
	}
	last := map[string]schema.Fact{}
	for _, step := range t.Facts {
		if step.Kind != schema.FactReplicaSetScaled {
			continue
		}
		before := last[step.Object.Key()]
		last[step.Object.Key()] = step
		if step.Reason == schema.ScaledUp && !sameWrite(before, step) {
			deployment := t.deploymentOf(step.Object)
			t.credit(step.Object.Key(), t.stepCredit(step, deployment, orders, steps[deployment.Key()]))
		}
	}
	for _, o := range orders {
		if !o.spent && !shrinks(o.Fact) {
			cause, link := t.tellOrder(o, o.target)
			t.credit(o.target.Key(), credit{when: stamped(o.Fact), pods: gain(o.Fact), cause: cause, links: []schema.Link{link}})
		}
	}
}

func (t *Tracer) deploymentOf(set schema.Ref) schema.Ref {
	return t.WorkloadOf(schema.Ref{Kind: "ReplicaSet", Namespace: set.Namespace, Name: set.Name})
}

func (t *Tracer) stepCredit(step schema.Fact, deployment schema.Ref, orders []*order, steps []*schema.Fact) credit {
	c := credit{when: stamped(step), pods: gain(step)}
	scaled := link(step, schema.LaneReplicas, schema.Stated, fmt.Sprintf("ReplicaSet %s was scaled %s", step.Object.Key(), sizes(step)))
	old, rolling := outgoingSet(step, steps)
	if o := orderBehind(step, deployment, orders); o != nil && (!rolling || !isFresh(step)) {
		o.spent, c.pods = true, cmp.Or(c.pods, gain(o.Fact))
		var asked schema.Link
		c.cause, asked = t.tellOrder(o, deployment)
		c.links = []schema.Link{asked, scaled}
		return c
	}
	if rolling {
		c.cause = Cause{Rollout, deployment.Key()}
		scaled.What = fmt.Sprintf("A rollout of %s scaled %s %s, in place of %s", deployment.Key(), step.Object.Name, sizes(step), old.Object.Name)
		scaled.Basis, scaled.Evidence = schema.ByOwner, append(scaled.Evidence, old.Evidence())
	} else if t.IsPlaceholder(step.Object) {
		c.cause, scaled.Basis = Cause{Buffer, deployment.Key()}, schema.ByTiming
	}
	c.links = []schema.Link{scaled}
	return c
}

// outgoingSet finds another set of the Deployment that shrinks as this one grows.
func outgoingSet(step schema.Fact, steps []*schema.Fact) (schema.Fact, bool) {
	span := schema.Span{From: step.Time.Add(-reaction), To: step.Time.Add(rolloutTime)}
	if isFresh(step) {
		span.From = step.Time.Add(-recreateTime)
	}
	for _, other := range correlate.Between(steps, factTime, span) {
		switch {
		case other.Object.Name == step.Object.Name:
		case other.Time.Before(step.Time.Add(-reaction)) && (other.To == nil || *other.To > 0):
			// Only the Recreate strategy empties the old set well before.
		case other.Reason == schema.ScaledDown:
			return *other, true
		case other.Time.After(step.Time):
			// A later rollout has begun.
			return schema.Fact{}, false
		}
	}
	return schema.Fact{}, false
}

func isFresh(step schema.Fact) bool { return step.From != nil && *step.From == 0 }

// rolloutCredit stands in for a set's growth that is not on record, as when
// Events have been folded: another set of its Deployment was deleting pods meanwhile.
func (t *Tracer) rolloutCredit(c *cohort) (credit, bool) {
	const meanwhile = 3 * time.Minute
	deployment := t.WorkloadOf(c.owner)
	span := schema.Span{From: c.born.From.Add(-reaction), To: c.born.To.Add(meanwhile)}
	for _, deletion := range correlate.Between(t.retired[deployment.Key()], factTime, span) {
		if old := t.pods.ownerOf(deletion.Object); old.Name != c.owner.Name && deployment.Kind == "Deployment" {
			told := link(*deletion, schema.LaneReplicas, schema.ByTiming, fmt.Sprintf("%s was rolling out: %s grew as %s shrank", deployment.Key(), c.owner.Name, old.Name))
			told.Time = schema.When(c.seen)
			return credit{when: c.born, cause: Cause{Rollout, deployment.Key()}, links: []schema.Link{told}}, true
		}
	}
	return credit{}, false
}

// jobCredit is a CronJob's run, which accounts for any number of its Job's pods.
func (t *Tracer) jobCredit(job schema.Ref) (credit, bool) {
	cronJob := t.WorkloadOf(job)
	if cronJob.Kind != "CronJob" {
		return credit{}, false
	}
	started, recorded := t.workloads.jobs[job.Key()]
	told := link(started, schema.LanePods, schema.Stated, fmt.Sprintf("CronJob %s started Job %s", cronJob.Key(), job.Name))
	if !recorded {
		started.Time, _ = kube.ScheduledTime(job.Name)
		told = schema.Link{
			Time: schema.When(started.Time), Lane: schema.LanePods, Basis: schema.ByTiming,
			What: fmt.Sprintf("CronJob %s was due, by the name of its Job %s", cronJob.Key(), job.Name),
		}
	}
	return credit{when: stamped(started), cause: Cause{CronJob, cronJob.Key()}, links: []schema.Link{told}}, true
}

// sameWrite reports whether a later record tells of the same change of size.
func sameWrite(earlier, later schema.Fact) bool {
	return earlier.To != nil && later.To != nil && *earlier.To == *later.To && !later.Time.After(around(earlier.Time, earlier.Slack).To)
}

func shrinks(f schema.Fact) bool {
	if f.From != nil && f.To != nil {
		return *f.To <= *f.From
	}
	return strings.Contains(f.Reason, "below target") || strings.Contains(f.Reason, "above Spec.MaxReplicas")
}

func gain(f schema.Fact) int {
	if f.From == nil || f.To == nil {
		return 0
	}
	return max(0, int(*f.To-*f.From))
}

func sizes(f schema.Fact) string {
	switch {
	case f.To == nil:
		return "up"
	case f.From == nil:
		return fmt.Sprintf("to %d", *f.To)
	}
	return fmt.Sprintf("from %d to %d", *f.From, *f.To)
}

func stamped(f schema.Fact) schema.Span {
	return schema.Span{From: f.Time, To: f.Time.Add(f.Slack)}
}

func link(f schema.Fact, lane schema.Lane, basis schema.Basis, what string) schema.Link {
	return schema.Link{Time: schema.When(f.Time), What: what, Basis: basis, Lane: lane, Evidence: []schema.Evidence{f.Evidence()}}
}
