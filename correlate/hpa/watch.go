package hpa

import (
	"fmt"
	"strings"

	"backwake/correlate"
	"backwake/schema"
)

// WatchedKinds are the workloads whose watches Watches reads.
func WatchedKinds() []string { return []string{"Deployment", "StatefulSet"} }

// Watches tells of each workload whose size goes back and forth in the output
// of `kubectl get --watch`. The rows have no time and no writer, so no cause.
func Watches(watches []schema.Watch) []schema.Incident {
	var incidents []schema.Incident
	for _, watch := range watches {
		var steps []step
		reversals := 0
		for i, size := range watch.Sizes[1:] {
			s := step{Step: Step{FromSize: &watch.Sizes[i], ToSize: size}, direction: directionOf(watch.Sizes[i], size)}
			if i > 0 && s.direction != steps[i-1].direction {
				reversals++
			}
			steps = append(steps, s)
		}
		if reversals >= oscillationReversals {
			incidents = append(incidents, watched(watch, steps, reversals))
		}
	}
	return incidents
}

func watched(watch schema.Watch, steps []step, reversals int) schema.Incident {
	a := autoscaler{target: schema.Ref{Kind: watch.Kind, Namespace: watch.Namespace, Name: watch.Name}}
	details := Details{Target: new(watch.Kind + "/" + watch.Name), Steps: []Step{}}
	incident := schema.Incident{
		Kind: schema.HPAScaling, Severity: schema.SeverityProblem, Subject: a.target.Key(), Key: strings.ToLower(watch.Kind),
		Title:   fmt.Sprintf("The size of %s goes back and forth", a.targetName()),
		Summary: fmt.Sprintf("Its desired size reversed direction %s: %s.", correlate.Times(reversals), path(steps)),
		Cause: schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown,
			Explanation: "the rows name no writer. An HPA and something that applies spec.replicas may be undoing each other, or an HPA may be following a metric that swings."},
		Missing: append(a.findWriter(), a.findSpec()),
	}
	for i, s := range steps {
		details.OtherWrites = append(details.OtherWrites, Write{FromSize: s.FromSize, ToSize: &s.ToSize})
		incident.Chain = append(incident.Chain, schema.Link{
			What: "The desired size went " + s.change(), Basis: schema.Stated, Lane: schema.LaneReplicas, Episode: 1,
			Evidence: []schema.Evidence{{Origin: watch.Origins[i+1], Text: fmt.Sprintf("%s, %d desired", a.targetName(), s.ToSize)}},
		})
	}
	incident.Details = details
	return incident
}
