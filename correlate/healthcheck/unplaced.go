package healthcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// This file makes the incidents that no derived backend accounts for.

func ignoredIngress(ingress *Cited[kube.Ingress]) schema.Incident {
	className, annotated := ingress.Object.Spec.ClassName, ingress.Object.Meta.Annotations[classAnnotation]
	details := newDetails()
	details.Ingresses, details.Action = []string{ingress.Ref.Key()}, new(Ignored)
	why := fmt.Sprintf("its class is %s, which another controller serves", cmp.Or(annotated, className))
	incident := schema.Incident{
		Kind: schema.HealthCheck, Severity: schema.SeverityInfo, Subject: ingress.Ref.Key(), Key: "ignored",
		Title: "GKE ignores Ingress " + ingress.Ref.Key(), Cause: schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown},
	}
	if annotated == "" && slices.Contains(classes, className) {
		why = fmt.Sprintf("it sets spec.ingressClassName, and GKE reads the class only from the %s annotation", classAnnotation)
		incident.Severity = schema.SeverityProblem
		incident.Cause = schema.Cause{Type: Invalid, Name: ingress.Ref.Key(), Confidence: schema.Proven, Explanation: why + "."}
		incident.Fixes = []schema.Fix{{
			What:   "Remove spec.ingressClassName and give the class in the annotation.",
			Change: annotate("Ingress", ingress.Ref, classAnnotation, className),
		}}
	}
	if backends := ingress.Object.Backends(); len(backends) == 1 {
		details.Service = new(schema.Ref{Namespace: ingress.Ref.Namespace, Name: backends[0].Service}.Key())
	}
	incident.Summary, incident.Details = "GKE makes no load balancer and no health check for it: "+why+".", details
	incident.Chain = []schema.Link{{What: "ingress-gce skips the Ingress: " + why, Basis: schema.ByReplay, Evidence: []schema.Evidence{ingress.Evidence}}}
	return incident
}

// unusedConfig tells of a BackendConfig that no Service in the input names.
func unusedConfig(config Cited[kube.BackendConfig], servicesSeen bool) schema.Incident {
	set := layered{origin: map[Field]schema.CauseType{}}.withConfig(config.Object.Spec.HealthCheck)
	details := newDetails()
	details.BackendConfig, details.Check, details.Origin = &config.Ref.Name, &set.Check, set.origin
	incident := schema.Incident{
		Kind: schema.HealthCheck, Severity: schema.SeverityInfo, Subject: config.Ref.Key(), Key: "BackendConfig", Details: details,
		Title:   "No Service in the input uses BackendConfig " + config.Ref.Key(),
		Summary: "A BackendConfig reaches a health check only through an annotation on a Service, and no Service in the input names this one.",
		Cause:   schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown},
		Chain:   []schema.Link{{What: "BackendConfig " + config.Ref.Name + " sets a health check", Basis: schema.Stated, Evidence: []schema.Evidence{config.Evidence}}},
		Fixes:   []schema.Fix{attachConfig(schema.Ref{Namespace: config.Ref.Namespace, Name: "SERVICE"}, config.Ref.Name)},
	}
	if servicesSeen {
		incident.Severity = schema.SeverityProblem
	} else {
		incident.Missing = []schema.Missing{missingObjects(config.Ref.Namespace)}
	}
	if set.CheckIntervalSec > 0 && set.TimeoutSec > set.CheckIntervalSec {
		incident.Severity = schema.SeverityProblem
		incident.Notes = []string{fmt.Sprintf("Wherever it is used it is rejected: timeoutSec %d is greater than checkIntervalSec %d.", set.TimeoutSec, set.CheckIntervalSec)}
		incident.Fixes = append(incident.Fixes, shortenTimeout(config.Ref, set.CheckIntervalSec))
	}
	return incident
}

// reportedError tells of sync errors of one kind that the objects do not explain.
func reportedError(reports []schema.Fact, fault fault) schema.Incident {
	first, last := reports[0], reports[len(reports)-1]
	details := newDetails()
	details.Action, details.Error = new(TranslationError), &last.Reason
	name := "an Ingress"
	if last.Object.Name != "" {
		name, details.Ingresses = "Ingress "+last.Object.Key(), []string{last.Object.Key()}
	}
	incident := schema.Incident{
		Kind: schema.HealthCheck, Severity: schema.SeverityProblem, Subject: cmp.Or(last.Object.Key(), "unnamed Ingress"), Key: fmt.Sprint("error ", fault),
		Title:   "GKE cannot sync " + name,
		Summary: "ingress-gce reported: " + last.Reason,
		Cause:   schema.Cause{Type: Invalid, Name: last.Object.Key(), Confidence: schema.Proven, Explanation: "a backend of the Ingress is invalid, which stops the sync of all of them."},
		Notes:   []string{"The object at fault is not in the input, or has changed since."},
		Chain:   []schema.Link{errorLink(last)},
		Missing: []schema.Missing{missingObjects(last.Object.Namespace)},
	}
	if !first.Time.Equal(last.Time) {
		incident.Chain = []schema.Link{errorLink(first), errorLink(last)}
	}
	if fault == badType || fault == timeoutOverInterval {
		details.Action, incident.Title = new(Rejected), "The health check of "+name+" is rejected"
		incident.Cause.Explanation = "a BackendConfig sets a type other than HTTP, HTTPS or HTTP2."
	}
	if fault == timeoutOverInterval {
		incident.Cause.Explanation = "the check's timeout is greater than its interval. They are copied from the readiness probe's timeoutSeconds and periodSeconds, unless a BackendConfig sets them."
		incident.Fixes = []schema.Fix{{
			What:   "Keep the probe's timeoutSeconds at or below its periodSeconds (or a BackendConfig's timeoutSec at or below its checkIntervalSec), for example:",
			Change: "readinessProbe:\n  periodSeconds: 10\n  timeoutSeconds: 5",
		}}
	}
	incident.Details = details
	return dated(incident)
}

func errorLink(report schema.Fact) schema.Link {
	return schema.Link{
		Time: schema.When(report.Time), What: "ingress-gce reported the error",
		Basis: schema.Stated, Evidence: []schema.Evidence{report.Evidence()},
	}
}

// incident tells of a real check whose objects are not in the input.
func (r *realCheck) incident() schema.Incident {
	neg, last := strings.HasPrefix(r.name, kube.PodNEGPrefix), r.edits[len(r.edits)-1]
	details := newDetails()
	details.Name, details.Backend, details.Check, details.Actual, details.Edits = &r.name, backendKind(neg), r.check, r.check, r.edits
	incident := schema.Incident{
		Kind: schema.HealthCheck, Severity: schema.SeverityInfo, Subject: r.name, Title: "Health check " + r.name, Chain: r.links(),
		Summary: "The audit log holds writes to this check, but not what it is now.",
		Cause:   schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown},
	}
	service, port, named := kube.ServiceOfNEG(r.name)
	if named {
		details.Service, details.Port = new(service.Key()), &port
		incident.Subject, incident.Key, incident.Title = service.Key(), port+" "+r.name, "Health check of "+service.Key()+" port "+port
	}
	switch {
	case last.Outcome == schema.OutcomeFailed && faultOf(last.Error) != noFault:
		details.Action, details.Error = new(Rejected), &last.Error
		incident.Severity, incident.Title, incident.Summary = schema.SeverityProblem, incident.Title+" is rejected", "Compute Engine refused the check: "+last.Error
		incident.Cause = schema.Cause{Type: Invalid, Name: r.name, Confidence: schema.Proven, Explanation: "the settings that " + last.Actor.String() + " sent are invalid."}
	case r.exists():
		incident.Summary, incident.Cause = "GKE checks "+describe(*r.check, neg)+".", r.pathCause()
		if incident.Cause.Type == schema.CauseUnknown {
			incident.Cause = r.causeByDescription()
		}
	}
	for field := range r.editedBy {
		details.Origin[field] = FromManualEdit
	}
	incident.Details, incident.Missing = details, []schema.Missing{missingObjects(service.Namespace)}
	return dated(incident)
}

// pathCause explains a path that no object gives.
func (r *realCheck) pathCause() schema.Cause {
	edit := r.editedBy[FieldPath]
	if edit == nil {
		return schema.Cause{
			Type: schema.CauseUnknown, Confidence: schema.Unknown,
			Explanation: "the check has kept a path that today's objects do not give, from an earlier probe, BackendConfig or edit.",
		}
	}
	return schema.Cause{
		Type: FromManualEdit, Name: edit.Who(), Confidence: schema.Proven,
		Explanation: fmt.Sprintf("%s set the path in Compute Engine at %s, and ingress-gce keeps such edits.", edit.Who(), correlate.Clock(edit.Time)),
	}
}

// causeByDescription is only a hint: a BackendConfig leaves the description as it is.
func (r *realCheck) causeByDescription() schema.Cause {
	cause := schema.Cause{Name: r.name, Confidence: schema.Suspected}
	switch isDefault := strings.HasPrefix(r.description, "Default kubernetes"); {
	case strings.Contains(r.description, "readiness probe"):
		cause.Type, cause.Explanation = FromProbe, "its description says that it was made from a readiness probe, though a BackendConfig may have set the path since."
	case isDefault && r.check.RequestPath == "/":
		cause.Type, cause.Explanation = FromDefault, "its description and path are GKE's defaults, so no probe qualified when it was created."
	case strings.Contains(r.description, `"BackendConfig"`):
		cause.Type, cause.Explanation = FromConfig, "its description says that a BackendConfig shapes it."
	default:
		return schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown}
	}
	return cause
}

func (r *realCheck) links() []schema.Link {
	// A rejected write is retried for as long as the fault lasts.
	edits := slices.CompactFunc(slices.Clone(r.edits), func(a, b Edit) bool { return a.Error != "" && a.Error == b.Error })
	links := make([]schema.Link, len(edits))
	for i, edit := range edits {
		links[i] = edit.link()
	}
	return links
}
