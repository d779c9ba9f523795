package aws

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// isNotice accepts the EventBridge events that do not wrap a CloudTrail record.
func isNotice(v *fastjson.Value) bool {
	kind := jsonval.Peek(v, "detail-type")
	return kind != "" && !strings.HasSuffix(kind, "via CloudTrail") && strings.HasPrefix(jsonval.Peek(v, "source"), "aws.")
}

var noticeList = sync.OnceValue(func() *allow.Shape {
	return allow.Keep("id detail-type source account time region").
		With("detail", allow.Keep("EC2InstanceId AutoScalingGroupName Cause StartTime instance-id state").With("StatusMessage", allow.Message))
})

func storeNotice(w *jsonval.Writer, v *fastjson.Value) { noticeList().Write(w, v) }

func readNotice(v *fastjson.Value) cloud.Reading {
	detail := v.Get("detail")
	call := cloud.Call{
		Method: jsonval.String(v, "detail-type"), Caller: schema.Caller{Type: schema.CallerCloudAutoscaling},
		Key: jsonval.String(v, "id"), Outcome: schema.OutcomeSucceeded,
	}
	reading := cloud.Reading{At: jsonval.Stamp(v, "time"), Failed: strings.HasSuffix(call.Method, "Unsuccessful")}
	group, cause := jsonval.String(detail, "AutoScalingGroupName"), jsonval.String(detail, "Cause")
	instance := jsonval.String(jsonval.First(detail, "EC2InstanceId", "instance-id"))
	switch call.Method {
	case "EC2 Instance Launch Successful":
		reading.Facts = growth(call, group, cause)
	case "EC2 Instance Launch Unsuccessful":
		call.Outcome, call.Error = schema.OutcomeFailed, jsonval.String(detail, "StatusMessage")
		reading.Facts = []schema.Fact{call.ScaleUpFailed(group)}
	case "EC2 Instance Terminate Successful":
		reading.Facts = call.Removals(group, []string{instance}, removalMode(cause))
		reading.Facts[0].Text += ". " + cause
	case "EC2 Spot Instance Interruption Warning":
		call.Caller.Type, call.Outcome = schema.CallerUnknown, ""
		reading.Facts = call.Removals("", []string{instance}, schema.RemovalInterruption)
	}
	return reading
}

var capacityRise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`At (\S+) an instance was started .*increasing the capacity from (\d{1,9}) to (\d{1,9})`)
})

// growth reads a launch that grew a group. The launches of one resize have the
// same cause, whose time is their key.
func growth(call cloud.Call, group, cause string) []schema.Fact {
	found := capacityRise().FindStringSubmatch(cause)
	if found == nil {
		return nil
	}
	size := func(digits string) *int32 {
		number, _ := strconv.ParseInt(digits, 10, 32) // The pattern admits only digits.
		return new(int32(number))
	}
	call.Key = group + "@" + found[1]
	fact := call.ScaleUp(group, cause)
	fact.From, fact.To = size(found[2]), size(found[3])
	if at := stamp.Parse(found[1]); !at.IsZero() {
		fact.Time, fact.Slack = at.Time, at.Slack
	}
	return []schema.Fact{fact}
}

func removalMode(cause string) schema.RemovalMode {
	switch cause = strings.ToLower(cause); {
	case strings.Contains(cause, "spot instance interruption"), strings.Contains(cause, "rebalance recommendation"):
		return schema.RemovalInterruption
	case strings.Contains(cause, "to balance instances"), strings.Contains(cause, "balancing the group"), strings.Contains(cause, "rebalanc"):
		return schema.RemovalRebalance
	}
	return ""
}
