package healthcheck

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"backwake/schema"
	"backwake/schema/kube"
)

// Field is a field of a health check, by its name in Compute Engine.
type Field string

// The fields that ingress-gce sets.
const (
	FieldType      Field = "type"
	FieldPortSpec  Field = "portSpecification"
	FieldPort      Field = "port"
	FieldPath      Field = "requestPath"
	FieldHost      Field = "host"
	FieldInterval  Field = "checkIntervalSec"
	FieldTimeout   Field = "timeoutSec"
	FieldHealthy   Field = "healthyThreshold"
	FieldUnhealthy Field = "unhealthyThreshold"
)

var fields = []Field{FieldType, FieldPortSpec, FieldPort, FieldPath, FieldHost, FieldInterval, FieldTimeout, FieldHealthy, FieldUnhealthy}

// of gives the field's value as text, which is empty if it is not set.
func (f Field) of(check schema.Check) string {
	var number int32
	switch f {
	case FieldType:
		return check.Type
	case FieldPortSpec:
		return check.PortSpecification
	case FieldPath:
		return check.RequestPath
	case FieldHost:
		return check.Host
	case FieldPort:
		number = *cmp.Or(check.Port, &number)
	case FieldInterval:
		number = check.CheckIntervalSec
	case FieldTimeout:
		number = check.TimeoutSec
	case FieldHealthy:
		number = check.HealthyThreshold
	case FieldUnhealthy:
		number = check.UnhealthyThreshold
	}
	if number == 0 {
		return ""
	}
	return strconv.Itoa(int(number))
}

// differing lists the fields in which two checks differ.
func differing(a, b schema.Check) []Field {
	var changed []Field
	for _, field := range fields {
		if field.of(a) != field.of(b) {
			changed = append(changed, field)
		}
	}
	return changed
}

// The origins of a field. That of the path is the incident's cause.
const (
	FromDefault schema.CauseType = "default"
	FromProbe   schema.CauseType = "readiness-probe"
	FromConfig  schema.CauseType = "backend-config"
	// FromAnnotation is the Service's app-protocols annotation.
	FromAnnotation schema.CauseType = "app-protocols"
	// FromManualEdit is a write by anyone but ingress-gce.
	FromManualEdit schema.CauseType = "manual-edit"
	// FromExisting is a value that the real check has kept, and that nothing in
	// today's objects gives.
	FromExisting schema.CauseType = "existing-check"
	// Invalid is the cause when no check comes about.
	Invalid schema.CauseType = "invalid"
)

const (
	servingPort = "USE_SERVING_PORT"
	fixedPort   = "USE_FIXED_PORT"
)

// layered is a check and the origin of each of its fields.
type layered struct {
	schema.Check
	origin map[Field]schema.CauseType
}

func (l layered) from(origin schema.CauseType, set ...Field) layered {
	l.origin = maps.Clone(l.origin)
	for _, field := range set {
		l.origin[field] = origin
	}
	return l
}

// defaults gives the check of a port with no probe and no BackendConfig.
func defaults(neg bool, port kube.ServicePort, protocol string) layered {
	check := schema.Check{Type: cmp.Or(protocol, "HTTP"), RequestPath: "/", HealthyThreshold: 1}
	if neg {
		check.PortSpecification, check.CheckIntervalSec, check.TimeoutSec, check.UnhealthyThreshold = servingPort, 15, 15, 2
	} else {
		check.CheckIntervalSec, check.TimeoutSec, check.UnhealthyThreshold = 60, 60, 10
		if port.NodePort != 0 {
			check.Port = &port.NodePort
		}
	}
	result := layered{check, map[Field]schema.CauseType{}}.from(FromDefault, fields...)
	if protocol != "" {
		return result.from(FromAnnotation, FieldType)
	}
	return result
}

func probePath(get *kube.HTTPGet) string {
	return "/" + strings.TrimPrefix(get.Path, "/")
}

func (l layered) withProbe(probe *kube.Probe, neg bool) layered {
	const defaultPeriod, defaultTimeout, instanceGroupExtra = 10, 1, 60
	l.RequestPath = probePath(probe.HTTPGet)
	l.CheckIntervalSec = cmp.Or(probe.PeriodSeconds, defaultPeriod)
	l.TimeoutSec = cmp.Or(probe.TimeoutSeconds, defaultTimeout)
	if !neg {
		l.CheckIntervalSec += instanceGroupExtra
	}
	if len(probe.HTTPGet.Headers) == 1 {
		l.Host = probe.HTTPGet.Headers[0].Value
		l = l.from(FromProbe, FieldHost)
	}
	return l.from(FromProbe, FieldPath, FieldInterval, FieldTimeout)
}

// keeping gives what ingress-gce makes of a check that exists: it sets only the
// type and a NEG's port again. A kept value is credited to the layer that gives it.
func (l layered) keeping(real *realCheck, plain layered, neg bool) layered {
	kept := layered{*real.check, maps.Clone(l.origin)}
	kept.Type = l.Type
	if neg {
		kept.Port, kept.PortSpecification = l.Port, l.PortSpecification
	}
	for _, field := range differing(kept.Check, l.Check) {
		switch {
		case real.editedBy[field] != nil:
			kept.origin[field] = FromManualEdit
		case field.of(kept.Check) == field.of(plain.Check), field == FieldPort && l.Port == nil:
			kept.origin[field] = FromDefault
		default:
			kept.origin[field] = FromExisting
		}
	}
	return kept
}

func (l layered) withConfig(config kube.HealthCheckConfig) layered {
	set := []Field{}
	if config.Port != nil {
		l.Port, l.PortSpecification = config.Port, fixedPort
		set = append(set, FieldPort, FieldPortSpec)
	}
	set = overlay(set, FieldType, &l.Type, config.Type)
	set = overlay(set, FieldPath, &l.RequestPath, config.RequestPath)
	set = overlay(set, FieldInterval, &l.CheckIntervalSec, config.CheckIntervalSec)
	set = overlay(set, FieldTimeout, &l.TimeoutSec, config.TimeoutSec)
	set = overlay(set, FieldHealthy, &l.HealthyThreshold, config.HealthyThreshold)
	set = overlay(set, FieldUnhealthy, &l.UnhealthyThreshold, config.UnhealthyThreshold)
	return l.from(FromConfig, set...)
}

func overlay[T any](set []Field, field Field, value, configured *T) []Field {
	if configured == nil {
		return set
	}
	*value = *configured
	return append(set, field)
}
