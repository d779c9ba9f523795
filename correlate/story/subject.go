package story

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"backwake/correlate/hpa"
	"backwake/schema"
	"backwake/schema/kube"
)

// The kinds whose stories are not a workload's.
const (
	KindPod     = "Pod"
	KindNode    = "Node"
	KindService = "Service"
)

type kind struct {
	name string
	// short lists kubectl's abbreviations.
	short []string
	// owned matches what follows a workload's name in those of its sets, Jobs
	// and pods.
	owned string
}

func kinds() []kind {
	open := func(suffix string) string { return strings.TrimSuffix(suffix, "$") }
	pod := open(kube.PodSuffix)
	return []kind{
		{KindPod, []string{"po"}, ""},
		{KindNode, []string{"no"}, ""},
		{KindService, []string{"svc"}, ""},
		{hpa.Kind, []string{"hpa", "hpas"}, ""},
		{"Deployment", []string{"deploy"}, open(kube.HashSuffix) + "(?:" + pod + ")?"},
		{"ReplicaSet", []string{"rs"}, pod},
		{"ReplicationController", []string{"rc"}, pod},
		{"StatefulSet", []string{"sts"}, open(kube.OrdinalSuffix)},
		{"DaemonSet", []string{"ds"}, pod},
		{"Job", nil, pod},
		{"CronJob", []string{"cj"}, open(kube.ScheduleSuffix) + "(?:" + pod + ")?"},
	}
}

// ParseSubject reads KIND/NAME or KIND/NAMESPACE/NAME, with the kind spelled in
// any way that kubectl takes.
func ParseSubject(text string) (schema.Ref, error) {
	spelling, key, _ := strings.Cut(text, "/")
	subject := schema.ParseRef("", key)
	if subject.Name == "" || strings.Contains(subject.Name, "/") {
		return subject, fmt.Errorf("%q is not KIND/NAME; give one such as pod/web-5d8f7c6b9-x2k4p or deploy/web", text)
	}
	singular, _, _ := strings.Cut(strings.ToLower(spelling), ".")
	var known []string
	for _, k := range kinds() {
		lower := strings.ToLower(k.name)
		if singular == lower || singular == lower+"s" || slices.Contains(k.short, singular) {
			subject.Kind = k.name
			return subject, nil
		}
		known = append(known, lower)
	}
	return subject, fmt.Errorf("there is no story for the kind %q; choose from %s", spelling, strings.Join(known, ", "))
}

// OwnedNames is an expression that matches the generated names of what a
// workload owns. It is empty for any other kind.
func OwnedNames(workload schema.Ref) string {
	for _, k := range kinds() {
		if k.name == workload.Kind && k.owned != "" {
			return "^" + regexp.QuoteMeta(workload.Name) + k.owned + "$"
		}
	}
	return ""
}
