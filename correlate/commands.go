package correlate

import (
	"fmt"
	"slices"
	"strings"

	"backwake/schema"
)

// The commands that collect evidence.
const (
	CollectEvents  = "kubectl get events -A -o json > events.json"
	CollectObjects = "kubectl get cronjobs,jobs,deployments,replicasets,hpa,pods,priorityclasses -A -o json > objects.json"
	// CollectLogs finds pods by a part of their name, since releases are named freely.
	CollectLogs = `kubectl get pods -A --no-headers | awk '$2 ~ /cluster-autoscaler|descheduler|karpenter/ {print $1, $2}' |` + "\n" +
		`  while read -r ns pod; do kubectl logs -n "$ns" "$pod" --all-containers > "$pod.log"; done`
)

// Collect runs the commands in a folder of their own, and then explains it.
func Collect(commands ...string) string {
	return strings.Join(slices.Concat([]string{"mkdir -p evidence && cd evidence"}, commands, []string{"backwake explain ."}), "\n")
}

// Patch gives the command that merges JSON into an object.
func Patch(resource string, object schema.Ref, body string) string {
	return fmt.Sprintf("%s patch %s %s --type merge -p %s", Kubectl(object.Namespace), resource, Shell(object.Name), Shell(body))
}

// Annotate gives the command that annotates a workload's pods, if its kind is known.
func Annotate(workload schema.Ref, key, value string) (string, bool) {
	spec := fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, key, value)
	switch workload.Kind {
	case "CronJob":
		spec = `{"spec":{"jobTemplate":` + spec + "}}"
	case "Deployment", "StatefulSet":
	default:
		return "", false
	}
	return Patch(strings.ToLower(workload.Kind), workload, spec), true
}

// SpareNamespace gives the part of a descheduler policy that keeps a strategy out of a namespace.
func SpareNamespace(strategy, namespace string) string {
	field := "namespaces"
	if strings.HasSuffix(strategy, "NodeUtilization") {
		field = "evictableNamespaces"
	}
	return fmt.Sprintf("pluginConfig:\n- name: %s\n  args:\n    %s:\n      exclude: [%s]", YAML(strategy), field, YAML(namespace))
}

// Flags holds the latest logged value of each flag, by its name without dashes.
type Flags map[string]string

// FlagsOf reads flag facts that are in order of time.
func FlagsOf(facts []schema.Fact) Flags {
	flags := Flags{}
	for _, fact := range facts {
		flags[fact.Key] = fact.Reason
	}
	return flags
}

// Set gives a flag with a new value, and its present one if that was logged.
func (f Flags) Set(name, value string) string {
	change := "--" + name + "=" + value
	if now, logged := f[name]; logged {
		change += "   # now " + Shell(now)
	}
	return change
}
