package scaleupfailed

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"backwake/schema"
)

// The causes of a failed scale-up.
const (
	Quota      schema.CauseType = "quota"
	Capacity   schema.CauseType = "capacity"
	IPSpace    schema.CauseType = "ip-space"
	Permission schema.CauseType = "permission"
	// Timeout is nodes that did not come in time, and NeverRegistered machines
	// that came and did not join the cluster.
	Timeout         schema.CauseType = "timeout"
	NeverRegistered schema.CauseType = "never-registered"
	// Error is any other error that a record states.
	Error schema.CauseType = "error"
	// Backoff is a group passed over for a failure that was not seen.
	Backoff schema.CauseType = "backoff"
)

var explanations = map[schema.CauseType]string{
	Quota:           "the cloud account has reached a quota.",
	Capacity:        "the cloud had no machines of the group's type to give.",
	IPSpace:         "the subnet has no free addresses.",
	Permission:      "the autoscaler's account, or the nodes', is not allowed to create the machines.",
	Timeout:         "the nodes did not join in time. These records do not say whether the cloud made them.",
	NeverRegistered: "the machines were requested, but never joined the cluster.",
	Error:           "the request for nodes returned an error.",
	Backoff:         "the group is in backoff after a failure that these records do not show.",
}

// symptom tells a cause by the words of an error.
type symptom struct {
	cause      schema.CauseType
	confidence schema.Confidence
	words      *regexp.Regexp
}

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
}

// symptoms are tried in order, since a narrow error often comes inside a broad one.
var symptoms = sync.OnceValue(func() []symptom {
	return []symptom{
		{Error, schema.Proven, anyOf("(request|rate)limitexceeded", "throttling")},
		{IPSpace, schema.Proven, anyOf("ip.space", "insufficientfreeaddresses", "not enough free addresses", "subnetisfull")},
		{Quota, schema.Proven, anyOf(
			"quota.*(exceed|reached)", "(exceed|reached|insufficient).*quota", "(vcpu|instance)limitexceeded", "maxspotinstancecountexceeded", "vcpu limit",
		)},
		{Permission, schema.Proven, anyOf("accessdenied", "not authorized", "unauthorized", "authorizationfailed", "permission", "service.account.(was.)?deleted")},
		{Capacity, schema.Proven, anyOf(
			"out.of.resources", "resource_pool_exhausted", "stockout", "insufficient( |instance)capacity",
			"unfulfillablecapacity", "do not have sufficient", "no spot capacity", "allocationfailed", "skunotavailable",
		)},
		// The AWS provider words every launch that its group gave up on like this.
		{Capacity, schema.Suspected, anyOf("cannot provision", "cannot-be-fulfilled", "outofresource")},
		{NeverRegistered, schema.Proven, anyOf("node's registration")},
		{Timeout, schema.Proven, anyOf("timed out waiting for the node", "errorcode=timeout", "instances.timeout", "scale-up timed out", "failed to appear in time")},
	}
})

// verdict is the cause of one failure, and the error that shows it.
type verdict struct {
	cause      schema.CauseType
	confidence schema.Confidence
	error      string
}

func diagnose(errors []string) verdict {
	for _, symptom := range symptoms() {
		if i := slices.IndexFunc(errors, symptom.words.MatchString); i >= 0 {
			return verdict{symptom.cause, symptom.confidence, errors[i]}
		}
	}
	if i := slices.IndexFunc(errors, func(text string) bool { return text != "" }); i >= 0 {
		return verdict{Error, schema.Proven, errors[i]}
	}
	return verdict{cause: schema.CauseUnknown, confidence: schema.Unknown}
}

func (f *failure) verdict() verdict {
	v := diagnose(f.errors)
	if v.cause == Timeout && f.unregistered != nil {
		v.cause, v.confidence = NeverRegistered, schema.Likely
	}
	return v
}

// verdict is the most frequent cause, the latest on a tie, and how many failures it explains.
func (g *group) verdict() (best verdict, explained int) {
	counts := map[schema.CauseType]int{}
	for _, f := range g.failures {
		v := f.verdict()
		if v.cause == schema.CauseUnknown {
			continue
		}
		if f.unnamed && g.name != "" {
			v.confidence = schema.Suspected
		}
		if counts[v.cause]++; counts[v.cause] >= explained {
			best, explained = v, counts[v.cause]
		}
	}
	if explained > 0 {
		return best, explained
	}
	for _, backoff := range slices.Backward(g.backoffs) {
		if backoff.Reason != "" {
			return diagnose([]string{backoff.Reason}), 0
		}
	}
	if len(g.failures) == 0 {
		return verdict{cause: Backoff, confidence: schema.Unknown}, 0
	}
	return diagnose(nil), 0
}
