package healthcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/schema"
)

func (v *verdict) incident() schema.Incident {
	incident := schema.Incident{
		Kind: schema.HealthCheck, Severity: schema.SeverityInfo, Subject: v.ref.Key(), Key: v.key(),
		Title: "Health check of " + v.label(), Details: v.details(), Chain: v.chain(),
	}
	if v.undecided {
		incident.Summary = v.undecidedSummary()
		incident.Cause = schema.Cause{Type: schema.CauseUnknown, Confidence: schema.Unknown}
		incident.Missing = []schema.Missing{missingObjects(v.ref.Namespace)}
		return dated(incident)
	}
	incident.Summary = v.outcome(v.derivation)
	if v.ifNEG != nil {
		incident.Summary = "As written: " + incident.Summary + " If GKE adds the NEG annotation: " + v.outcome(*v.ifNEG)
	}
	if trouble := v.trouble(); trouble != "" {
		incident.Severity, incident.Title = schema.SeverityProblem, incident.Title+" "+trouble
	}
	incident.Cause, incident.Notes, incident.Fixes, incident.Missing = v.cause(), v.notes(), v.fixes(), v.missing()
	return dated(incident)
}

// dated gives an incident the span of its dated links.
func dated(incident schema.Incident) schema.Incident {
	for _, link := range incident.Chain {
		if link.Time != nil && (incident.Start == nil || link.Time.Before(*incident.Start)) {
			incident.Start = link.Time
		}
		if link.Time != nil && (incident.End == nil || link.Time.After(*incident.End)) {
			incident.End = link.Time
		}
	}
	return incident
}

func (b *backend) label() string { return b.ref.Key() + " port " + b.wanted.String() }

func (v *verdict) details() Details {
	details := newDetails()
	details.Service, details.Port, details.Name = new(v.ref.Key()), new(v.wanted.String()), correlate.Known(v.negName())
	for _, ingress := range v.ingresses {
		details.Ingresses = append(details.Ingresses, ingress.Ref.Key())
	}
	if !v.undecided {
		details.Answer = v.answer()
	}
	if details.Name != nil {
		details.Backend = backendKind(true)
	}
	if v.ifNEG != nil {
		details.IfNEGAdded = new(v.ifNEG.answer())
	}
	if v.real != nil {
		details.Name, details.Actual, details.Edits = &v.real.name, v.real.check, v.real.edits
	}
	return details
}

func (v *verdict) undecidedSummary() string {
	if v.fault == noConfig {
		return fmt.Sprintf("The Service names BackendConfig %s, which is not in the input, so its check cannot be derived.", v.configName)
	}
	summary := fmt.Sprintf("Service %s and its Pods are not in the input, so its check cannot be derived.", v.ref.Key())
	if name := v.negName(); name != "" {
		return fmt.Sprintf("The backend is the NEG %s, whose hash matches this Service and port. %s", name, summary)
	}
	return summary
}

// outcome says in a sentence what a derivation comes to.
func (v *verdict) outcome(d derivation) string {
	switch d.action {
	case TranslationError:
		return fmt.Sprintf("GKE makes no check, and the whole Ingress fails to sync: %s.", strings.TrimSuffix(d.err, "."))
	case Rejected:
		return fmt.Sprintf("The check is rejected: %s.", strings.TrimSuffix(d.err, "."))
	}
	return "GKE checks " + describe(d.check.Check, d.neg) + "."
}

// describe gives "HTTP /ready on each Pod's serving port every 7s, with a 3s timeout".
func describe(check schema.Check, neg bool) string {
	target := "each Pod's serving port"
	switch {
	case neg && check.Port != nil:
		target = fmt.Sprintf("port %d of each Pod", *check.Port)
	case check.Port != nil:
		target = fmt.Sprintf("port %d of each node", *check.Port)
	case !neg:
		target = "the nodePort of each node"
	}
	return fmt.Sprintf("%s %s on %s every %ds, with a %ds timeout", check.Type, check.RequestPath, target, check.CheckIntervalSec, check.TimeoutSec)
}

// trouble completes the title of a problem, and is empty if there is none.
func (v *verdict) trouble() string {
	switch {
	case v.fault == notExposed && v.ifNEG != nil:
		return "needs the NEG annotation"
	case v.action == TranslationError || v.blockedBy != nil:
		return "cannot be synced"
	case v.action == Rejected:
		return "is rejected"
	case v.ifNEG != nil && v.ifNEG.action == Rejected:
		return "is rejected if GKE adds the NEG annotation"
	case v.unused != nil || len(v.strayKeys()) > 0:
		return "does not use its BackendConfig"
	case v.ignoredProbe() != nil || v.probeCameLate():
		return "ignores the probe"
	}
	return ""
}

// strayKeys lists the keys of the backend-config annotation that name no port,
// if this port is left without a BackendConfig.
func (v *verdict) strayKeys() []string {
	if v.check == nil || v.config != nil {
		return nil
	}
	choices, _ := configChoicesOf(v.service.Object.Meta) // The derivation has passed it.
	return choices.strayKeys(v.service.Object)
}

func (v *verdict) cause() schema.Cause {
	cause := schema.Cause{Type: v.pathOrigin(), Name: v.ref.Key(), Confidence: v.confidence()}
	switch {
	case v.fault != noFault:
		cause.Type, cause.Explanation = Invalid, v.explainFault()
	case cause.Type == FromConfig:
		cause.Name, cause.Explanation = v.config.Ref.Key(), fmt.Sprintf("the path comes from BackendConfig %s.", v.configName)
	case cause.Type == FromProbe:
		cause.Name, cause.Explanation = v.probe.String(), fmt.Sprintf("the path comes from the readiness probe of %s.", v.probe)
	case cause.Type == FromDefault:
		cause.Name, cause.Explanation = "ingress-gce", "the path is GKE's default, because "+v.whyDefault()
	default:
		cause = v.real.pathCause()
	}
	return cause
}

// confidence is lower where the answer rests on an object being absent, or on
// what GKE does to a manifest.
func (v *verdict) confidence() schema.Confidence {
	switch {
	case len(v.errors) > 0:
		return schema.Proven
	case v.check != nil && len(v.pods) == 0 && v.pathOrigin() == FromDefault:
		return schema.Suspected
	case v.fault == noService || v.fault == noConfig, v.ifNEG != nil && v.ifNEG.fault != v.fault:
		return schema.Likely
	case v.fault == timeoutOverInterval && len(v.pods) == 0 && v.check.origin[FieldTimeout] != v.check.origin[FieldInterval]:
		return schema.Likely
	}
	return schema.Proven
}

func (v *verdict) whyDefault() string {
	switch probe := v.ignoredProbe(); {
	case v.probeCameLate():
		return fmt.Sprintf("the check was created without the probe of %s, and a probe counts only at creation.", v.probe)
	case probe != nil:
		return fmt.Sprintf("the probe of %s/%s does not qualify: %s.", probe.Pod, probe.Container, probe.Why)
	case len(v.pods) == 0:
		return "no BackendConfig sets it, and the input holds no Pod or workload that the Service selects."
	}
	return "no BackendConfig sets it and no container has a readiness probe."
}

func (v *verdict) explainFault() string {
	switch v.fault {
	case noService:
		return fmt.Sprintf("the Ingress names Service %s, which is not in the input.", v.ref.Key())
	case noPort:
		return fmt.Sprintf("the Ingress names port %s, which is not the name or port of any entry in the Service's ports; a targetPort does not count.", v.wanted.String())
	case notExposed:
		return "without the NEG annotation a backend is reached through a nodePort, and this Service has none."
	case badProtocols:
		return "the Service's app-protocols annotation must map port names to HTTP, HTTPS or HTTP2."
	case badConfigAnnotation:
		return `the Service's backend-config annotation must be JSON with "default" or "ports".`
	case noConfig:
		return fmt.Sprintf("the Service names BackendConfig %s, and the input has none of that name in its namespace.", v.configName)
	case badType:
		return fmt.Sprintf("BackendConfig %s sets type %s, and only HTTP, HTTPS and HTTP2 are allowed.", v.configName, v.check.Type)
	}
	return fmt.Sprintf("timeoutSec %d (from: %s) is greater than checkIntervalSec %d (from: %s).",
		v.check.TimeoutSec, v.check.origin[FieldTimeout], v.check.CheckIntervalSec, v.check.origin[FieldInterval])
}

func (v *verdict) notes() []string {
	var notes []string
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	if v.blockedBy != nil {
		note(true, "None of this takes effect while %s stops the sync of the Ingress.", v.blockedBy.label())
	}
	if v.unused != nil {
		note(true, "BackendConfig %s has a health check, but no Service names it.", v.unused.Ref.Name)
	}
	for _, ingress := range v.ingresses {
		_, misplaced := annotation(ingress.Object.Meta, configAnnotation, betaConfigAnnotation)
		note(misplaced && v.config == nil, "Ingress %s has the backend-config annotation, but it is read only on a Service.", ingress.Ref.Name)
	}
	note(len(v.strayKeys()) > 0, "The backend-config annotation names %s, which is not a port name or port of the Service; a targetPort does not count.", correlate.List(v.strayKeys()))
	note(len(v.ingresses) == 0, "The input holds no Ingress; this is the check that one of class gce would get for this port.")
	note(v.ifNEG != nil, "GKE adds the NEG annotation by itself to new Services in VPC-native clusters without Shared VPC or network policy. The live Service shows whether it did.")
	if v.check == nil {
		return notes
	}
	note(!v.neg && v.check.origin[FieldPort] == FromConfig, "With instance groups the BackendConfig's port is asked on the nodes, not on the Pods, so it must be a nodePort.")
	note(v.port.AppProtocol != "" && v.check.origin[FieldType] == FromDefault && !strings.EqualFold(v.port.AppProtocol, "HTTP"),
		"The port's appProtocol, %s, is not read; the type follows the %s annotation.", v.port.AppProtocol, protocolsAnnotation)
	note(len(v.service.Object.Spec.Selector) == 0 && v.probe != nil, "The Service has no selector, so the probe may come from any Pod of the namespace.")
	note(len(v.pods) == 0 && v.pathOrigin() == FromConfig && (v.check.origin[FieldInterval] == FromDefault || v.check.origin[FieldTimeout] == FromDefault), "The input holds none of the Service's Pods; a readiness probe would replace the default interval and timeout.")
	note(v.action == Update, "The real check differs, and the next sync of the Ingress (within 10 minutes) updates it.")
	note(v.action == Keep, "The real check exists, and ingress-gce leaves it as it is.")
	note(v.action == Create && v.pathOrigin() != FromConfig, "This is what a newly created check gets. One that exists keeps its path and timings when a probe is added or changed.")
	note(v.fault == noFault && v.trouble() != "", "The load balancer accepts only status 200 from %s; a redirect counts as unhealthy.", v.check.RequestPath)
	return notes
}

func (v *verdict) chain() []schema.Link {
	var chain []schema.Link
	link := func(basis schema.Basis, evidence schema.Evidence, format string, args ...any) {
		chain = append(chain, schema.Link{What: fmt.Sprintf(format, args...), Basis: basis, Evidence: []schema.Evidence{evidence}})
	}
	for _, ingress := range v.ingresses {
		link(schema.Stated, ingress.Evidence, "Ingress %s sends traffic to %s", ingress.Ref.Name, v.label())
	}
	if v.service != nil && !v.undecided {
		link(schema.ByReplay, v.service.Evidence, "%s", v.serviceStep())
	}
	d := v.likeliest()
	if probe := d.ignoredProbe(); probe != nil {
		link(schema.ByReplay, probe.evidence, "The probe of %s/%s is passed over: %s", probe.Pod, probe.Container, probe.Why)
	}
	if d.probe != nil {
		link(schema.ByReplay, d.probe.pod.evidence, "The readiness probe of %s, on %s, qualifies", d.probe, probePath(d.probe.HTTPGet))
	}
	if d.config != nil {
		set := slices.DeleteFunc(slices.Clone(fields), func(field Field) bool { return d.check.origin[field] != FromConfig })
		link(schema.Stated, d.config.Evidence, "BackendConfig %s sets %s", d.configName, cmp.Or(joinFields(set), "nothing of the health check"))
	}
	if len(v.errors) > 0 {
		chain = append(chain, errorLink(v.errors[len(v.errors)-1]))
	}
	if v.real != nil {
		chain = append(chain, v.real.links()...)
	}
	return chain
}

// likeliest is the derivation that has a check to speak of, if one has.
func (v *verdict) likeliest() derivation {
	if v.ifNEG != nil && (v.check == nil || v.fault == noFault && v.ifNEG.fault != noFault) {
		return *v.ifNEG
	}
	return v.derivation
}

func (v *verdict) serviceStep() string {
	switch {
	case v.action == TranslationError:
		return "ingress-gce refuses the Service: " + v.err
	case v.neg:
		return "The Service's Pods are checked directly, through NEGs"
	}
	return "The Service is checked through the nodes, in instance groups"
}

func joinFields(set []Field) string {
	names := make([]string, len(set))
	for i, field := range set {
		names[i] = string(field)
	}
	return strings.Join(names, ", ")
}
