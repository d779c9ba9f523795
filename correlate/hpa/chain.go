package hpa

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"backwake/schema"
)

// chain has one episode for each run of steps in one direction, which starts
// with the metric or the write that set it off.
func (acc *account) chain() []schema.Link {
	var links []schema.Link
	episode, intrusions := 0, acc.intrusions
	add := func(link schema.Link) {
		link.Episode, link.Lane = max(episode, 1), schema.LaneReplicas
		links = append(links, link)
	}
	addIntrusion := func() {
		episode++
		add(intrusions[0].link())
		intrusions = intrusions[1:]
	}
	for i, s := range acc.steps {
		answers := false
		for len(intrusions) > 0 && !intrusions[0].Time.After(s.rescale.Time) {
			answers = intrusions[0].answer != nil
			addIntrusion()
		}
		if !answers && (i == 0 || s.heading() != acc.steps[i-1].heading()) {
			episode++
			if cause, ok := s.causeLink(); ok {
				add(cause)
			}
		}
		add(s.link(acc.name()))
	}
	for len(intrusions) > 0 {
		addIntrusion()
	}
	if held := acc.held; held != nil {
		add(schema.Link{Time: schema.When(held.time), What: strings.TrimSuffix(held.String(), "."), Basis: held.basis, Evidence: []schema.Evidence{held.evidence}})
	}
	return links
}

// heading is the step's direction by its sizes, or else by its reason.
func (s step) heading() direction { return cmp.Or(s.direction, statedDirection(s.rescale)) }

// causeLink tells of the metrics behind a step, if any record does.
func (s step) causeLink() (schema.Link, bool) {
	link := schema.Link{Time: s.Time, Basis: schema.Stated, Evidence: s.metricEvidence, Lane: schema.LaneReplicas}
	switch {
	case s.metric != nil && s.Recommended != nil:
		link.What = fmt.Sprintf("%s, which asks for %d", s.metric, *s.Recommended)
	case s.metric != nil:
		link.What = fmt.Sprintf("%s, which asks for about %d", s.metric, s.metric.implied)
	case s.Recommended != nil:
		link.What = fmt.Sprintf("The metrics ask for %d", *s.Recommended)
	case reasonOf(s.rescale) != "" && !skippedMetrics(s.rescale):
		link.What, link.Evidence = reasonOf(s.rescale), s.rescale.Evidence()
	default:
		return link, false
	}
	return link, true
}

func (s step) link(hpa string) schema.Link {
	link := schema.Link{Time: s.Time, Basis: schema.Stated, Evidence: s.rescale.Evidence(), Lane: schema.LaneReplicas}
	link.What = fmt.Sprintf("%s scaled to %d", hpa, s.ToSize)
	if s.FromSize != nil {
		link.What = fmt.Sprintf("%s scaled %s", hpa, s.change())
	}
	if s.LimitedBy != nil {
		link.What, link.Basis = link.What+". "+strings.TrimSuffix(s.Explanation, "."), schema.ByReplay
	}
	return link
}

func (in intrusion) link() schema.Link {
	link := schema.Link{Time: schema.When(in.Time), What: in.words(), Basis: schema.Stated, Evidence: in.Evidence()}
	if in.Actor == "" {
		link.Basis = schema.ByReplay
	}
	return link
}

// series charts the target's size. It is left out when steps are missing from it.
func (acc *account) series() *schema.Series {
	var points []schema.Point
	for _, in := range acc.intrusions {
		if in.ToSize != nil && !in.Time.IsZero() {
			points = append(points, schema.Point{Time: in.Time, Value: int(*in.ToSize)})
		}
	}
	for _, s := range acc.steps {
		if s.Time != nil {
			points = append(points, schema.Point{Time: *s.Time, Value: int(s.ToSize)})
		}
	}
	if len(acc.steps) < 2 || len(points) < 2 || acc.unlistedSteps() > 0 {
		return nil
	}
	slices.SortStableFunc(points, func(a, b schema.Point) int { return a.Time.Compare(b.Time) })
	if first := acc.steps[0]; first.FromSize != nil && first.Time != nil && first.Time.Equal(points[0].Time) {
		before := first.Time.Add(-acc.manager.At(*first.Time).SyncPeriod)
		points = slices.Insert(points, 0, schema.Point{Time: before, Value: int(*first.FromSize)})
	}
	return &schema.Series{Lane: schema.LaneReplicas, Points: points}
}
