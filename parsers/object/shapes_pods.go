package object

import (
	"regexp"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
)

func pod() *shape {
	state := keep("").
		with("waiting", keep("reason")).
		with("running", keep("startedAt")).
		with("terminated", keep("reason exitCode finishedAt"))
	status := keep("phase reason message podIP nominatedNodeName qosClass startTime").
		with("conditions", conditions()).
		with("containerStatuses initContainerStatuses", keep("name ready restartCount").with("state lastState", state))
	return resource(metadata()).with("spec", podSpec()).with("status", status)
}

func podTemplate() *shape {
	return keep("").with("metadata", metadata()).with("spec", podSpec())
}

func podSpec() *shape {
	spec := keep("nodeName priority priorityClassName preemptionPolicy terminationGracePeriodSeconds activeDeadlineSeconds serviceAccountName schedulerName hostNetwork").
		with("containers initContainers", container()).
		with("nodeSelector", plainMap()).
		with("affinity", affinity()).
		with("readinessGates", keep("conditionType")).
		with("topologySpreadConstraints", keep("maxSkew topologyKey whenUnsatisfiable").with("labelSelector", selector()))
	spec.extra = writeLocalVolumes
	return spec
}

func affinity() *shape {
	const required, preferred = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	nodeTerm := keep("").with("matchExpressions matchFields", requirements())
	podTerm := keep("topologyKey").with("labelSelector", selector())
	return keep("").
		with("nodeAffinity", keep("").
			with(required, keep("").with("nodeSelectorTerms", nodeTerm)).
			with(preferred, keep("weight").with("preference", nodeTerm))).
		with("podAffinity podAntiAffinity", keep("").
			with(required, podTerm).
			with(preferred, keep("weight").with("podAffinityTerm", podTerm)))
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

func container() *shape {
	header := keep("name")
	header.extra = writeHostValue
	probe := keep("initialDelaySeconds periodSeconds timeoutSeconds successThreshold failureThreshold").
		with("httpGet", keep("path port host scheme").with("httpHeaders", header)).
		with("tcpSocket grpc", keep("port")).
		with("exec", keep(""))
	container := keep("name image restartPolicy").
		with("ports", keep("name containerPort hostPort protocol")).
		with("resources", keep("").with("requests limits", plainMap())).
		with("readinessProbe livenessProbe startupProbe", probe)
	container.extra = writeFlags
	return container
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
