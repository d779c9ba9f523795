package healthcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

// Correlate gives one incident for each Service port that a GKE Ingress names,
// and one for each BackendConfig, real check or sync error that none accounts for.
func Correlate(in Input) correlate.Findings {
	namespaces, checks := indexNamespaces(in), replayChecks(in.Edits)
	backends, incidents := findBackends(in, namespaces)
	verdicts := make([]*verdict, len(backends))
	for i, b := range backends {
		verdicts[i] = judge(b, checks, in.OnGKE)
	}
	blockSiblings(verdicts)
	incidents = append(incidents, placeUnusedConfigs(in, namespaces, verdicts)...)
	incidents = append(incidents, placeErrors(in.Errors, verdicts)...)
	for _, v := range verdicts {
		incidents = append(incidents, v.incident())
	}
	for _, check := range checks.all {
		if !check.claimed {
			incidents = append(incidents, check.incident())
		}
	}
	slices.SortStableFunc(incidents, func(a, b schema.Incident) int {
		return cmp.Or(strings.Compare(a.Subject, b.Subject), strings.Compare(a.Key, b.Key))
	})
	findings := correlate.Findings{Incidents: incidents}
	for _, left := range in.Mistyped {
		findings.Assumptions = append(findings.Assumptions, fmt.Sprintf("%s %s (%s) was left out of the health checks: %s has the wrong type, "+
			"as a quoted number or an unrendered template does.", left.Ref.Kind, left.Ref.Key(), left.Evidence.Origin, left.Object))
	}
	if len(backends) > 0 {
		findings.Checked = []string{fmt.Sprintf("The health check of %s, derived as GKE does.", correlate.Count(len(backends), "Ingress backend"))}
	}
	return findings
}

// findBackends lists the backends, and tells of the Ingresses that GKE ignores.
func findBackends(in Input, namespaces map[string]*namespace) (backends []*backend, ignored []schema.Incident) {
	byKey := map[string]*backend{}
	for i := range in.Ingresses {
		ingress := &in.Ingresses[i]
		within := namespaces[ingress.Ref.Namespace]
		class, served := classOf(ingress.Object)
		if !served && (in.OnGKE || slices.Contains(classes, ingress.Object.Spec.ClassName)) {
			ignored = append(ignored, ignoredIngress(ingress))
		}
		if !served || !in.OnGKE && !meantForGKE(ingress, within) {
			continue
		}
		for _, named := range ingress.Object.Backends() {
			b := newBackend(within, schema.Ref{Kind: "Service", Namespace: ingress.Ref.Namespace, Name: named.Service}, named.Port, class)
			key := b.ref.Key() + ":" + b.key()
			if byKey[key] == nil {
				byKey[key], backends = b, append(backends, b)
			}
			if b = byKey[key]; !slices.Contains(b.ingresses, ingress) {
				b.ingresses = append(b.ingresses, ingress)
			}
		}
	}
	if len(in.Ingresses) == 0 {
		backends = supposeIngress(in, namespaces)
	}
	return backends, ignored
}

// key tells apart the backends of one Service.
func (b *backend) key() string {
	if b.class == globalClass {
		return b.wanted.String()
	}
	return b.wanted.String() + " " + b.class
}

// meantForGKE keeps the Ingresses of other clouds, which have no class either,
// from being judged by GKE's rules. GKE marks the ones that it has seen.
func meantForGKE(ingress *Cited[kube.Ingress], within *namespace) bool {
	meta := ingress.Object.Meta
	if mentionsGKE(meta) || slices.ContainsFunc(meta.Finalizers, func(name string) bool { return strings.Contains(name, "gke.io/") }) {
		return true
	}
	for _, named := range ingress.Object.Backends() {
		if service := within.services[named.Service]; service != nil && mentionsGKE(service.Object.Meta) {
			return true
		}
	}
	for key := range meta.Annotations {
		if strings.Contains(key, ".ingress.kubernetes.io/") {
			return false
		}
	}
	return !ingress.live()
}

// supposeIngress gives the ports of the Services that are set up for an Ingress.
func supposeIngress(in Input, namespaces map[string]*namespace) []*backend {
	var backends []*backend
	for _, service := range in.Services {
		if _, configured := annotation(service.Object.Meta, configAnnotation, betaConfigAnnotation); !configured && !in.OnGKE {
			continue
		}
		for _, port := range service.Object.Spec.Ports {
			if port.Protocol == "" || port.Protocol == "TCP" {
				backends = append(backends, newBackend(namespaces[service.Ref.Namespace], service.Ref, intstr.FromInt32(port.Port), globalClass))
			}
		}
	}
	return backends
}

// verdict is all that is known of one backend.
type verdict struct {
	*backend
	derivation
	// ifNEG is the other derivation, where GKE may add the NEG annotation.
	ifNEG *derivation
	// undecided is set when the derivation failed only for want of an object
	// that the input cannot be expected to hold.
	undecided bool
	// blockedBy is another backend whose error stops the sync of the Ingress.
	blockedBy *verdict
	// unused is a BackendConfig that was probably meant for this backend.
	unused *Cited[kube.BackendConfig]
	// errors are the sync errors that ingress-gce reported for it.
	errors []schema.Fact
}

func judge(b *backend, checks realChecks, onGKE bool) *verdict {
	v := &verdict{backend: b, derivation: derive(b, false, checks)}
	if b.port != nil && !v.neg && !b.service.live() {
		if _, annotated := b.service.Object.Meta.Annotations[negAnnotation]; !annotated {
			v.ifNEG = new(derive(b, true, checks))
		}
	}
	// The cloud's names settle whether GKE added the annotation.
	switch {
	case v.ifNEG != nil && (v.ifNEG.real.exists() || b.negName() != ""):
		v.derivation, v.ifNEG = *v.ifNEG, nil
	case v.real.exists():
		v.ifNEG = nil
	}
	switch v.fault {
	case noService:
		v.undecided = !onGKE || len(b.namespace.services) == 0
	case noConfig:
		v.undecided = !onGKE && len(b.namespace.configs) == 0 && b.service.live()
	}
	if v.real != nil {
		v.real.claimed = true
	}
	return v
}

// blockSiblings marks the backends that share an Ingress with one that is sure to fail.
func blockSiblings(verdicts []*verdict) {
	failing := map[*Cited[kube.Ingress]]*verdict{}
	for _, v := range verdicts {
		for _, ingress := range v.ingresses {
			if v.action == TranslationError && !v.undecided && v.ifNEG == nil && failing[ingress] == nil {
				failing[ingress] = v
			}
		}
	}
	for _, v := range verdicts {
		if v.action != TranslationError && len(v.ingresses) > 0 && !slices.ContainsFunc(v.ingresses, func(i *Cited[kube.Ingress]) bool { return failing[i] == nil }) {
			v.blockedBy = failing[v.ingresses[0]]
		}
	}
}

// placeUnusedConfigs finds the BackendConfigs with a health check that no Service
// names. One goes to the only backend beside it that has none, if there is just one.
func placeUnusedConfigs(in Input, namespaces map[string]*namespace, verdicts []*verdict) []schema.Incident {
	named := map[string]bool{}
	for _, service := range in.Services {
		choices, err := configChoicesOf(service.Object.Meta)
		if err != nil {
			named[service.Ref.Namespace] = true // It may have been meant to name any of them.
		}
		named[service.Ref.Namespace+"/"+choices.Default] = true
		for _, name := range choices.Ports {
			named[service.Ref.Namespace+"/"+name] = true
		}
	}
	bare := map[string][]*verdict{}
	for _, v := range verdicts {
		if v.port != nil && v.config == nil {
			bare[v.ref.Namespace] = append(bare[v.ref.Namespace], v)
		}
	}
	var incidents []schema.Incident
	for i, config := range in.Configs {
		switch candidates := bare[config.Ref.Namespace]; {
		case named[config.Ref.Key()] || named[config.Ref.Namespace] || config.Object.Spec.HealthCheck == kube.HealthCheckConfig{}:
		case len(candidates) == 1 && candidates[0].unused == nil:
			candidates[0].unused = &in.Configs[i]
		default:
			incidents = append(incidents, unusedConfig(config, len(namespaces[config.Ref.Namespace].services) > 0))
		}
	}
	return incidents
}

// faultWords tell the sync errors that bear on health checks.
var faultWords = []struct {
	words string
	fault fault
}{
	{timeoutError, timeoutOverInterval},
	{"is not valid, must be one of", badType},
	{errConfigMissing.Error(), noConfig},
	{"error getting BackendConfig", badConfigAnnotation},
	{"could not find service", noService},
	{"could not find port", noPort},
	{`expected "NodePort"`, notExposed},
}

func faultOf(message string) fault {
	for _, known := range faultWords {
		if strings.Contains(message, known.words) {
			return known.fault
		}
	}
	return noFault
}

// placeErrors gives each reported error to the backends that derive it, and
// makes incidents of the rest.
func placeErrors(reported []schema.Fact, verdicts []*verdict) []schema.Incident {
	type key struct {
		ingress string
		fault   fault
	}
	deriving := map[key][]*verdict{}
	for _, v := range verdicts {
		for _, ingress := range v.ingresses {
			deriving[key{ingress.Ref.Key(), v.fault}] = append(deriving[key{ingress.Ref.Key(), v.fault}], v)
		}
	}
	var order []key
	left := map[key][]schema.Fact{}
	for _, fact := range reported {
		k, placed := key{fact.Object.Key(), faultOf(fact.Reason)}, false
		if k.fault == noFault {
			continue
		}
		for _, v := range deriving[k] {
			if v.action == Rejected || strings.Contains(fact.Reason, `"`+v.ref.Key()+`"`) {
				v.errors, v.undecided, placed = append(v.errors, fact), false, true
			}
		}
		if placed {
			continue
		}
		if left[k] == nil {
			order = append(order, k)
		}
		left[k] = append(left[k], fact)
	}
	incidents := make([]schema.Incident, len(order))
	for i, k := range order {
		incidents[i] = reportedError(left[k], k.fault)
	}
	return incidents
}
