package kube

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"backwake/schema"
)

// Kubernetes draws the random parts of names from an alphabet without vowels.
const randomChar = `[bcdfghjklmnpqrstvwxz2456789]`

// The endings that controllers add to their own names. The views use the same
// expressions.
const (
	// PodSuffix ends a generated pod name; an Indexed Job's has an index too.
	PodSuffix = `(?:-[0-9]{1,4})?-` + randomChar + `{5}$`
	// OrdinalSuffix ends a StatefulSet's pod name.
	OrdinalSuffix = `-[0-9]{1,4}$`
	// HashSuffix ends a Deployment's ReplicaSet name.
	HashSuffix = `-` + randomChar + `{6,10}$`
	// ScheduleSuffix ends a CronJob's Job name: epoch minutes, or seconds
	// before Kubernetes 1.21.
	ScheduleSuffix = `-(?:[23][0-9]{7}|1[4-7][0-9]{8})$`
)

var (
	podSuffix      = regexp.MustCompile(`-` + randomChar + `{5}$|` + OrdinalSuffix)
	generatedPod   = regexp.MustCompile(PodSuffix)
	indexedJobPod  = regexp.MustCompile(strings.TrimSuffix(ScheduleSuffix, "$") + PodSuffix)
	hashSuffix     = regexp.MustCompile(HashSuffix)
	scheduleSuffix = regexp.MustCompile(ScheduleSuffix)
)

// IsGenerated reports whether a pod's name has a random part, and so is never used again.
func IsGenerated(pod string) bool { return generatedPod.MatchString(pod) }

// OwnerOfPod guesses a pod's owner from its generated name. The kind is given
// only where the name shows it; a name that is not generated has no owner.
func OwnerOfPod(pod schema.Ref) (schema.Ref, bool) {
	owner := schema.Ref{Namespace: pod.Namespace, Name: podSuffix.ReplaceAllString(pod.Name, "")}
	if indexedJobPod.MatchString(pod.Name) && !scheduleSuffix.MatchString(owner.Name) {
		owner.Name = podSuffix.ReplaceAllString(owner.Name, "")
	}
	switch {
	case owner.Name == pod.Name:
		return schema.Ref{}, false
	case scheduleSuffix.MatchString(owner.Name):
		owner.Kind = "Job"
	case hashSuffix.MatchString(owner.Name):
		owner.Kind = "ReplicaSet"
	}
	return owner, true
}

// WorkloadOf follows a ReplicaSet to its Deployment and a Job to its CronJob,
// by name. Any other owner is its own workload.
func WorkloadOf(owner schema.Ref) schema.Ref {
	switch {
	case owner.Kind == "Job" && scheduleSuffix.MatchString(owner.Name):
		return schema.Ref{Kind: "CronJob", Namespace: owner.Namespace, Name: scheduleSuffix.ReplaceAllString(owner.Name, "")}
	case owner.Kind == "ReplicaSet" && hashSuffix.MatchString(owner.Name):
		return schema.Ref{Kind: "Deployment", Namespace: owner.Namespace, Name: hashSuffix.ReplaceAllString(owner.Name, "")}
	}
	return owner
}

// ScheduledTime reads the time that a CronJob put in its Job's name.
func ScheduledTime(job string) (time.Time, bool) {
	const epochMinuteDigits = 8
	digits := strings.TrimPrefix(scheduleSuffix.FindString(job), "-")
	seconds, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return time.Time{}, false
	}
	if len(digits) == epochMinuteDigits {
		seconds *= 60
	}
	return time.Unix(seconds, 0).UTC(), true
}
