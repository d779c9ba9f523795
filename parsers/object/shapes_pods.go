package object

import (
	"regexp"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/jsonval"
)

func pod() *allow.Shape {
	state := allow.Keep("").
		With("waiting", allow.Keep("reason")).
		With("running", allow.Keep("startedAt")).
		With("terminated", allow.Keep("reason exitCode finishedAt"))
	status := allow.Keep("phase reason podIP nominatedNodeName qosClass startTime").
		With("message", allow.Message).
		With("conditions", conditions().Skipping(isStartupCondition)).
		With("containerStatuses initContainerStatuses", allow.Keep("name ready restartCount").With("state lastState", state))
	return resource(metadata()).With("spec", podSpec()).With("status", status)
}

// isStartupCondition finds the conditions that say nothing beside Ready, and
// would be a fifth of every stored pod.
func isStartupCondition(condition *fastjson.Value) bool {
	name := jsonval.Peek(condition, "type")
	return name == "Initialized" || name == "ContainersReady" || name == "PodReadyToStartContainers"
}

func podTemplate() *allow.Shape {
	return allow.Keep("").With("metadata", metadata()).With("spec", podSpec())
}

func podSpec() *allow.Shape {
	spec := allow.Keep("nodeName priority priorityClassName preemptionPolicy terminationGracePeriodSeconds activeDeadlineSeconds serviceAccountName schedulerName hostNetwork").
		With("containers initContainers", container()).
		With("nodeSelector", allow.Map()).
		With("affinity", affinity()).
		With("readinessGates", allow.Keep("conditionType")).
		With("topologySpreadConstraints", allow.Keep("maxSkew topologyKey whenUnsatisfiable").With("labelSelector", selector()))
	return spec.WithExtra(writeLocalVolumes)
}

func affinity() *allow.Shape {
	const required, preferred = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	nodeTerm := allow.Keep("").With("matchExpressions matchFields", requirements())
	podTerm := allow.Keep("topologyKey").With("labelSelector", selector())
	return allow.Keep("").
		With("nodeAffinity", allow.Keep("").
			With(required, allow.Keep("").With("nodeSelectorTerms", nodeTerm)).
			With(preferred, allow.Keep("weight").With("preference", nodeTerm))).
		With("podAffinity podAntiAffinity", allow.Keep("").
			With(required, podTerm).
			With(preferred, allow.Keep("weight").With("podAffinityTerm", podTerm)))
}

// writeLocalVolumes keeps the volumes that can hold a pod to its node.
func writeLocalVolumes(w *jsonval.Writer, spec *fastjson.Value) {
	opened := false
	for _, volume := range spec.GetArray("volumes") {
		for _, kind := range []string{"emptyDir", "hostPath"} {
			if !volume.Exists(kind) {
				continue
			}
			if !opened {
				w.Key("volumes")
				w.Open('[')
				opened = true
			}
			w.Open('{')
			w.String("name", jsonval.Peek(volume, "name"))
			w.Key(kind)
			w.Open('{')
			w.String("medium", jsonval.Peek(volume, kind, "medium"))
			w.Close('}')
			w.Close('}')
		}
	}
	if opened {
		w.Close(']')
	}
}

func container() *allow.Shape {
	header := allow.Keep("name").WithExtra(writeHostValue)
	probe := allow.Keep("initialDelaySeconds periodSeconds timeoutSeconds successThreshold failureThreshold").
		With("httpGet", allow.Keep("path port host scheme").With("httpHeaders", header)).
		With("tcpSocket grpc", allow.Keep("port")).
		With("exec", allow.Keep(""))
	return allow.Keep("name image restartPolicy").
		With("ports", allow.Keep("name containerPort hostPort protocol")).
		With("resources", allow.Keep("").With("requests limits", allow.Map())).
		With("readinessProbe livenessProbe startupProbe", probe).
		WithExtra(writeFlags)
}

func writeHostValue(w *jsonval.Writer, header *fastjson.Value) {
	if strings.EqualFold(jsonval.Peek(header, "name"), "Host") {
		w.String("value", jsonval.Peek(header, "value"))
	}
}

// flagSyntax leaves out scripts, and URLs with a user or a query.
var flagSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^--[a-z][a-z0-9-]*(?:=[\w.,:/=+-]*)?$`) })

// writeFlags keeps, as "args", the flags of the programs whose settings explain
// an incident. A value in the next argument is joined to its flag.
func writeFlags(w *jsonval.Writer, container *fastjson.Value) {
	if !isNodeTool(jsonval.Peek(container, "image")) {
		return
	}
	w.Key("args")
	w.Open('[')
	for _, key := range []string{"command", "args"} {
		args := container.GetArray(key)
		for i, arg := range args {
			flag := jsonval.Peek(arg)
			if !strings.Contains(flag, "=") && i+1 < len(args) && !strings.HasPrefix(jsonval.Peek(args[i+1]), "-") {
				flag += "=" + jsonval.Peek(args[i+1])
			}
			if flagSyntax().MatchString(flag) && !looksSecret(flag) {
				w.Quote(flag)
			}
		}
	}
	w.Close(']')
}

func isNodeTool(image string) bool {
	program := image[strings.LastIndexByte(image, '/')+1:]
	return strings.Contains(program, "cluster-autoscaler") || strings.Contains(program, "descheduler")
}
