package healthcheck

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"backwake/schema"
	"backwake/schema/kube"
)

// Action is what ingress-gce does about a backend's check.
type Action string

// The actions. There is none when the records lack what decides it.
const (
	Create Action = "create"
	Update Action = "update"
	// Keep leaves a check that exists as it is.
	Keep Action = "none"
	// Rejected is a check that is derived and then refused.
	Rejected Action = "rejected"
	// TranslationError stops the sync of the whole Ingress before any check.
	TranslationError Action = "translation-error"
	// Ignored is an Ingress of another class.
	Ignored Action = "ignored"
)

// fault says which step failed, and so which fix applies.
type fault int

const (
	noFault fault = iota
	noService
	noPort
	notExposed
	badProtocols
	badConfigAnnotation
	noConfig
	badType
	timeoutOverInterval
)

// backend is one Service port that Ingresses of one class name.
type backend struct {
	ref       schema.Ref
	wanted    intstr.IntOrString
	class     string
	ingresses []*Cited[kube.Ingress]
	namespace *namespace
	// service is nil if the input lacks it, and port if the Service does.
	service *Cited[kube.Service]
	port    *kube.ServicePort
}

func newBackend(in *namespace, ref schema.Ref, wanted intstr.IntOrString, class string) *backend {
	b := &backend{ref: ref, wanted: wanted, class: class, namespace: in, service: in.services[ref.Name]}
	if b.service == nil {
		return b
	}
	ports := b.service.Object.Spec.Ports
	if i := slices.IndexFunc(ports, func(port kube.ServicePort) bool {
		return wanted == intstr.FromInt32(port.Port) || wanted == intstr.FromString(port.Name)
	}); i >= 0 {
		b.port, b.wanted = &ports[i], intstr.FromInt32(ports[i].Port)
	}
	return b
}

// derivation is the result of ingress-gce's steps for one backend.
type derivation struct {
	action Action
	fault  fault
	// err is in the words of ingress-gce, or of Compute Engine.
	err string

	neg        bool
	pods       []*pod
	probe      *chosenProbe
	rejected   []Rejection
	configName string
	config     *Cited[kube.BackendConfig]
	// real is nil if the audit log does not hold the check.
	real *realCheck
	// fresh is the check that would be created now, and check the one that
	// results. Both are nil after a translation error.
	fresh, check *layered
}

func (d derivation) failing(fault fault, format string, args ...any) derivation {
	d.action, d.fault, d.err = TranslationError, fault, fmt.Sprintf(format, args...)
	return d
}

// derive follows ingress-gce. With negAdded it supposes that GKE has given the
// Service the NEG annotation.
func derive(b *backend, negAdded bool, checks realChecks) derivation {
	d := derivation{rejected: []Rejection{}}
	switch {
	case b.service == nil:
		return d.failing(noService, "could not find service %q", b.ref.Key())
	case b.port == nil:
		return d.failing(noPort, "could not find port %q in service %q", b.wanted.String(), b.ref.Key())
	}
	service := b.service.Object
	d.neg = negAdded || asksForNEG(service)
	if serviceType := cmp.Or(service.Spec.Type, "ClusterIP"); !d.neg && serviceType != "NodePort" && serviceType != "LoadBalancer" {
		return d.failing(notExposed, `service %q is type %q, expected "NodePort" or "LoadBalancer" when not using NEGs`, b.ref.Key(), serviceType)
	}
	d.neg = d.neg || b.class != globalClass
	protocol, err := protocolOf(service, *b.port)
	if err != nil {
		return d.failing(badProtocols, "could not parse %q annotation on service %q, err: %v", protocolsAnnotation, b.ref.Key(), err)
	}
	const configError = "error getting BackendConfig for port %q on service %q, err: %v"
	choices, err := configChoicesOf(service.Meta)
	if err != nil {
		return d.failing(badConfigAnnotation, configError, b.wanted.String(), b.ref.Key(), err)
	}
	d.configName = choices.forPort(*b.port)
	if d.config = b.namespace.configs[d.configName]; d.config == nil && d.configName != "" {
		return d.failing(noConfig, configError, b.wanted.String(), b.ref.Key(), errConfigMissing)
	}
	d.pods, d.real = b.namespace.selected(service.Spec.Selector), checks.of(b, d.neg)
	d.layer(*b.port, protocol)
	d.validate()
	return d
}

// layer lays the probe, the real check and the BackendConfig over the defaults.
func (d *derivation) layer(port kube.ServicePort, protocol string) {
	plain := defaults(d.neg, port, protocol)
	fresh := plain
	if d.probe, d.rejected = findProbe(d.pods, port.Target(), plain.Type); d.probe != nil {
		fresh = plain.withProbe(d.probe.Probe, d.neg)
	}
	check := fresh
	if d.real.exists() {
		check = fresh.keeping(d.real, plain, d.neg)
	}
	if d.config != nil {
		fresh, check = fresh.withConfig(d.config.Object.Spec.HealthCheck), check.withConfig(d.config.Object.Spec.HealthCheck)
	}
	d.fresh, d.check = &fresh, &check
}

func (d *derivation) validate() {
	switch check := d.check.Check; {
	case !slices.Contains(protocols, check.Type):
		d.action, d.fault = Rejected, badType
		d.err = fmt.Sprintf(`Protocol %q is not valid, must be one of ["HTTP","HTTPS","HTTP2"]`, check.Type)
	case check.TimeoutSec > check.CheckIntervalSec:
		d.action, d.fault = Rejected, timeoutOverInterval
		d.err = fmt.Sprintf("Invalid value for field 'resource.timeoutSec': '%d'. %s.", check.TimeoutSec, timeoutError)
	case !d.real.exists():
		d.action = Create
	case len(differing(check, *d.real.check)) > 0:
		d.action = Update
	default:
		d.action = Keep
	}
}

const timeoutError = "TimeoutSec should be less than checkIntervalSec"

// pathOrigin is empty when there is no check.
func (d derivation) pathOrigin() schema.CauseType {
	if d.check == nil {
		return ""
	}
	return d.check.origin[FieldPath]
}

// ignoredProbe gives the probe that was most likely meant to set the path and
// does not qualify: the one that came nearest to passing.
func (d derivation) ignoredProbe() *Rejection {
	if d.probe != nil || len(d.rejected) == 0 || d.pathOrigin() == FromConfig {
		return nil
	}
	nearest := []Condition{SamePort, SameScheme, NoHeaders, NoHost, PortDeclared, InContainers, IsHTTPGet, IsReadiness}
	return new(slices.MinFunc(d.rejected, func(a, b Rejection) int {
		return slices.Index(nearest, a.Condition) - slices.Index(nearest, b.Condition)
	}))
}

// probeCameLate reports whether a usable probe has no effect on the path
// because the check exists already.
func (d derivation) probeCameLate() bool {
	return d.probe != nil && d.check.RequestPath != d.fresh.RequestPath
}
