package healthcheck

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"backwake/correlate"
	"backwake/schema"
	"backwake/schema/kube"
)

func (v *verdict) fixes() []schema.Fix {
	var fixes []schema.Fix
	if v.ifNEG != nil || v.fault == notExposed {
		fixes = append(fixes, schema.Fix{
			What:   "Ask for NEGs on the Service, so that the answer does not depend on the cluster.",
			Change: annotate("Service", v.ref, negAnnotation, `{"ingress": true}`),
		})
	}
	if v.fault == notExposed {
		return append(fixes, v.fixesFor(v.likeliest())...)
	}
	return append(v.fixesFor(v.likeliest()), fixes...)
}

func (v *verdict) fixesFor(d derivation) []schema.Fix {
	switch d.fault {
	case noService, notExposed:
		return nil
	case noPort:
		return v.namePort()
	case badProtocols:
		return []schema.Fix{v.setProtocol("HTTP", "Map the port's name to HTTP, HTTPS or HTTP2.")}
	case badConfigAnnotation:
		return []schema.Fix{attachConfig(v.ref, v.meantConfig())}
	case noConfig:
		if v.unused != nil {
			return []schema.Fix{attachConfig(v.ref, v.unused.Ref.Name)}
		}
		return []schema.Fix{{What: "Create the BackendConfig in the Service's namespace, or remove the annotation.", Change: configManifest(v.configRef(d), "requestPath: /")}}
	case badType:
		return []schema.Fix{{What: "Use a type that an Ingress allows.", Change: configManifest(d.config.Ref, "type: "+allowedType(d.check.Type))}}
	case timeoutOverInterval:
		return v.fixTimeout(d)
	}
	switch probe, stray := d.ignoredProbe(), v.strayKeys(); {
	case v.unused != nil:
		return []schema.Fix{attachConfig(v.ref, v.unused.Ref.Name)}
	case len(stray) > 0:
		choices, _ := configChoicesOf(v.service.Object.Meta) // The derivation has passed it.
		moved := choices.Ports[stray[0]]
		delete(choices.Ports, stray[0])
		choices.Ports[v.wanted.String()] = moved
		return []schema.Fix{{What: "Key the annotation by the Service's port.", Change: annotate("Service", v.ref, configAnnotation, compactJSON(choices))}}
	case d.probeCameLate():
		return []schema.Fix{v.configureLike(d, d.probe.HTTPGet)}
	case probe != nil:
		return v.fixProbe(d, probe)
	}
	return nil
}

func allowedType(given string) string {
	if upper := strings.ToUpper(given); slices.Contains(protocols, upper) {
		return upper
	}
	return "HTTP"
}

// meantConfig guesses the name in a broken annotation.
func (v *verdict) meantConfig() string {
	text, _ := annotation(v.service.Object.Meta, configAnnotation, betaConfigAnnotation)
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(`{}"':, `, r) }) {
		if v.namespace.configs[word] != nil {
			return word
		}
	}
	return "BACKENDCONFIG"
}

func (v *verdict) namePort() []schema.Fix {
	ports := v.service.Object.Spec.Ports
	if len(ports) == 0 {
		return nil
	}
	meant := max(0, slices.IndexFunc(ports, func(port kube.ServicePort) bool { return port.Target() == v.wanted }))
	return []schema.Fix{{
		What:   "Name the Service's own port in the Ingress backend.",
		Change: fmt.Sprintf("service:\n  name: %s\n  port:\n    number: %d", correlate.YAML(v.ref.Name), ports[meant].Port),
	}}
}

func (v *verdict) setProtocol(protocol, what string) schema.Fix {
	return schema.Fix{What: what, Change: annotate("Service", v.ref, protocolsAnnotation, compactJSON(map[string]string{v.port.Name: protocol}))}
}

func (v *verdict) fixTimeout(d derivation) []schema.Fix {
	if d.config != nil {
		return []schema.Fix{shortenTimeout(d.config.Ref, d.check.CheckIntervalSec)}
	}
	return []schema.Fix{{
		What:   fmt.Sprintf("Keep the probe's timeout within its period, in %s.", d.probe),
		Change: fmt.Sprintf("readinessProbe:\n  periodSeconds: %d\n  timeoutSeconds: %[1]d", d.check.TimeoutSec),
	}}
}

func shortenTimeout(config schema.Ref, interval int32) schema.Fix {
	return schema.Fix{
		What:   "Set a timeout that is no longer than the interval.",
		Change: configManifest(config, fmt.Sprint("checkIntervalSec: ", interval), fmt.Sprint("timeoutSec: ", interval)),
	}
}

func (v *verdict) fixProbe(d derivation, probe *Rejection) []schema.Fix {
	fixes := []schema.Fix{v.configureLike(d, probe.probe.HTTPGet)}
	const later = " This counts only for a check that is created afterwards."
	switch target := v.port.Target(); {
	case probe.Condition == SameScheme && probe.probe.HTTPGet.Scheme == "HTTPS":
		fixes = append(fixes, v.setProtocol("HTTPS", "Or, if the port serves HTTPS, say so on the Service; the probe then qualifies."+later))
	case probe.Condition == PortDeclared && target.Type == intstr.Int && probe.probe.HTTPGet.Port == target:
		fixes = append(fixes, schema.Fix{
			What:   fmt.Sprintf("Or declare the port in container %s; the probe then qualifies.%s", probe.Container, later),
			Change: fmt.Sprintf("ports:\n- containerPort: %d", target.IntVal),
		})
	}
	return fixes
}

// configureLike gives the BackendConfig that checks what a probe asks. The probe
// is nil if it is not an HTTP one.
func (v *verdict) configureLike(d derivation, get *kube.HTTPGet) schema.Fix {
	what, settings := "Set a path that answers 200 in a BackendConfig.", []string{"requestPath: /healthz"}
	if get != nil {
		what, settings = "Set the probe's path in a BackendConfig, which also updates a check that exists.", []string{"requestPath: " + strconv.Quote(probePath(get))}
		if scheme := cmp.Or(get.Scheme, "HTTP"); (scheme == "HTTP") != (d.check.Type == "HTTP") {
			settings = append(settings, "type: "+allowedType(scheme))
		}
		if port := probePort(d.pods, get); port != 0 && port != probePort(d.pods, &kube.HTTPGet{Port: v.port.Target()}) {
			settings = append(settings, fmt.Sprint("port: ", port))
			if !d.neg {
				what += " Its port is a Pod's only with NEGs, so annotate the Service for them too."
			}
		}
	}
	change := configManifest(v.configRef(d), settings...)
	if d.config == nil {
		choices, _ := configChoicesOf(v.service.Object.Meta) // The derivation has passed it.
		if choices.Ports == nil {
			choices.Ports = map[string]string{}
		}
		choices.Ports[v.wanted.String()] = v.configRef(d).Name
		change += "\n---\n" + annotate("Service", v.ref, configAnnotation, compactJSON(choices))
	}
	return schema.Fix{What: what, Change: change}
}

// configRef names the backend's BackendConfig, or a new one.
func (v *verdict) configRef(d derivation) schema.Ref {
	return schema.Ref{Namespace: v.ref.Namespace, Name: cmp.Or(d.configName, v.ref.Name+"-"+v.wanted.String())}
}

func attachConfig(service schema.Ref, config string) schema.Fix {
	return schema.Fix{
		What:   "Name the BackendConfig on the Service.",
		Change: annotate("Service", service, configAnnotation, compactJSON(configChoices{Default: config})),
	}
}

func compactJSON(value any) string {
	text, _ := json.Marshal(value) // It holds only strings.
	return string(text)
}

func header(apiVersion, kind string, ref schema.Ref) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  namespace: %s", apiVersion, kind, correlate.YAML(ref.Name), correlate.YAML(cmp.Or(ref.Namespace, "default")))
}

// annotate gives the part of a manifest that sets one annotation.
func annotate(kind string, ref schema.Ref, key, value string) string {
	apiVersion := "v1"
	if kind == "Ingress" {
		apiVersion = "networking.k8s.io/v1"
	}
	return fmt.Sprintf("# Merge into the %s's manifest.\n%s\n  annotations:\n    %s: '%s'", kind, header(apiVersion, kind, ref), key, strings.ReplaceAll(value, "'", "''"))
}

func configManifest(ref schema.Ref, settings ...string) string {
	return header("cloud.google.com/v1", "BackendConfig", ref) + "\nspec:\n  healthCheck:\n    " + strings.Join(settings, "\n    ")
}

func (v *verdict) missing() []schema.Missing {
	var missing []schema.Missing
	if v.ifNEG != nil || v.fault == noService || v.fault == noConfig || v.check != nil && len(v.pods) == 0 {
		missing = append(missing, missingObjects(v.ref.Namespace))
	}
	if v.check != nil && v.real == nil && v.service.live() {
		missing = append(missing, schema.Missing{
			What:    "The audit log of the real check, which shows what it was created with and who has edited it since",
			Command: `gcloud logging read 'protoPayload.methodName=~"(?i)healthChecks[.](insert|update|patch|delete)"' --freshness=400d --format=json > health-checks.json`,
		})
	}
	return missing
}

func missingObjects(namespace string) schema.Missing {
	where := "-A"
	if namespace != "" {
		where = "-n " + correlate.Shell(namespace)
	}
	return schema.Missing{
		What:    "The live Ingresses, Services, BackendConfigs and Pods",
		Command: "kubectl get ingresses,services,backendconfigs,pods " + where + " -o json > objects.json",
	}
}
