// Package aws reads AWS CloudTrail, and EventBridge's events about instances.
package aws

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/cloud"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/schema"
)

// Rules says what this source's records mean.
func Rules() rule.Set {
	return rule.Set{Documents: []rule.Document{
		cloud.Format{Source: schema.SourceCloudTrail, Matches: isRecord, Store: storeRecord, Read: readRecord}.Document(),
		cloud.Format{Source: schema.SourceCloudTrail, Matches: isConsoleRow, Store: storeConsoleRow, Read: readRecord}.Document(),
		cloud.Format{Source: schema.SourceCloudTrail, Matches: isNotice, Store: storeNotice, Read: readNotice}.Document(),
	}}
}

// isRecord also accepts a record that was trimmed to be pasted.
func isRecord(v *fastjson.Value) bool {
	return jsonval.Peek(v, "eventName") != "" && slices.ContainsFunc([]string{"eventSource", "eventTime", "requestParameters", "userIdentity"}, func(key string) bool { return v.Exists(key) })
}

func recordList() *allow.Shape {
	return allow.Keep("eventTime eventSource eventName eventID eventType awsRegion sourceIPAddress userAgent errorCode apiVersion recipientAccountId sessionCredentialFromConsole").
		With("userIdentity", allow.Keep("type arn userName invokedBy"))
}

// Of a call that gives no fact, only who called what is kept.
var (
	briefList = sync.OnceValue(func() *allow.Shape {
		return recordList().With("requestParameters", allow.Keep("loadBalancerName loadBalancerArn targetGroupArn autoScalingGroupName instanceId roleArn"))
	})
	resourceList = sync.OnceValue(func() *allow.Shape { return allow.Keep("resourceType resourceName") })
	fullList     = sync.OnceValue(func() *allow.Shape {
		const health = " healthCheckProtocol healthCheckPort healthCheckPath healthCheckIntervalSeconds healthCheckTimeoutSeconds healthyThresholdCount unhealthyThresholdCount"
		tags := cloud.Tags("key", "value")
		instances := allow.Keep("").With("items", allow.Keep("instanceId privateDnsName privateIpAddress").With("tagSet", allow.Keep("").With("items", tags)))
		request := allow.Keep("name loadBalancerName loadBalancerArn targetGroupArn targetType resourceArns loadBalancerNames autoScalingGroupName "+
			"desiredCapacity minSize maxSize instanceId shouldDecrementDesiredCapacity"+health).
			With("instances", allow.Keep("instanceId")).
			With("targets", allow.Keep("id port availabilityZone")).
			With("healthCheck", allow.Keep("target interval timeout healthyThreshold unhealthyThreshold")).
			With("tags", tags).
			With("instancesSet", instances).
			With("CreateFleetRequest", allow.Keep("").With("TagSpecification", allow.Keep("").With("Tag", cloud.Tags("Key", "Value"))))
		fleet := allow.Keep("").With("item", allow.Keep("").With("instanceIds", allow.Keep("item")))
		response := allow.Keep("").
			With("targetGroups", allow.Keep("targetGroupName targetType"+health)).
			With("instancesSet", instances).
			With("activity", allow.Keep("autoScalingGroupName")).
			With("CreateFleetResponse", allow.Keep("").With("fleetInstanceSet", fleet))
		return recordList().
			With("errorMessage", allow.Message).
			With("requestParameters", request).
			With("responseElements", response).
			With("serviceEventDetails", allow.Keep("instanceIdSet")).
			With("resources", resourceList())
	})
)

func storeRecord(w *jsonval.Writer, v *fastjson.Value) {
	if readerOf(v) != nil {
		fullList().Write(w, v)
	} else {
		briefList().Write(w, v)
	}
}

// record is one CloudTrail record.
type record struct {
	cloud.Call
	whole, request, response *fastjson.Value
	// listed are the resources of a row of the console's export.
	listed []*fastjson.Value
}

func readRecord(v *fastjson.Value) cloud.Reading {
	reading := cloud.Reading{At: jsonval.Stamp(v, "eventTime"), Failed: jsonval.Peek(v, "errorCode") != "" || jsonval.Peek(v, "errorMessage") != ""}
	facts := readerOf(v)
	if facts == nil {
		return reading
	}
	r := record{
		Call: cloud.Call{
			Method: jsonval.String(v, "eventName"), Account: account(v.Get("userIdentity")), Caller: classify(v),
			Key: jsonval.String(v, "eventID"), Outcome: schema.OutcomeSucceeded,
		},
		whole: v, request: v.Get("requestParameters"), response: v.Get("responseElements"), listed: v.GetArray("resources"),
	}
	if reading.Failed {
		r.Outcome, r.Error = schema.OutcomeFailed, strings.Trim(jsonval.String(v, "errorCode")+": "+jsonval.String(v, "errorMessage"), ": ")
	}
	reading.Facts = facts(r)
	return reading
}

// account gives a user's name, or "role/session".
func account(identity *fastjson.Value) string {
	arn := jsonval.String(identity, "arn")
	_, session, _ := strings.Cut(arn, ":assumed-role/")
	return cmp.Or(jsonval.String(identity, "userName"), session, arn, jsonval.String(identity, "invokedBy"))
}

func classify(v *fastjson.Value) schema.Caller {
	agent, arn := jsonval.String(v, "userAgent"), jsonval.Peek(v, "userIdentity", "arn")
	caller := cloud.ByAgent(agent)
	via := func(service string) bool {
		return agent == service || jsonval.Peek(v, "userIdentity", "invokedBy") == service || jsonval.Peek(v, "sourceIPAddress") == service
	}
	switch identity := jsonval.Peek(v, "userIdentity", "type"); {
	case caller.Type != schema.CallerUnknown:
	case via("autoscaling.amazonaws.com") || strings.Contains(arn, "/AWSServiceRoleForAutoScaling"):
		caller.Type = schema.CallerCloudAutoscaling
	case via("eks.amazonaws.com"), via("eks-nodegroup.amazonaws.com"):
		caller.Tool = "EKS"
	case via("cloudformation.amazonaws.com"):
		caller.Tool = "CloudFormation"
	case via("signin.amazonaws.com") || strings.HasPrefix(agent, "console.") || jsonval.Peek(v, "sessionCredentialFromConsole") == "true":
		caller.Type, caller.Tool = schema.CallerUser, cloud.Console
	case identity == "IAMUser" || identity == "Root" || strings.Contains(arn, "/AWSReservedSSO_") || strings.Contains(arn, "@"):
		caller.Type, caller.Inferred = schema.CallerUser, true
	}
	return caller
}
