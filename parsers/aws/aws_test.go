package aws

import (
	"fmt"
	"strings"
	"testing"

	"github.com/valyala/fastjson"

	"backwake/parsers/cloud/cloudtest"
)

// All the records here are synthetic.

const groupARN = "arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/web/1b9965dafbe7825a"

func call(source, name, agent, request, rest string) string {
	return fmt.Sprintf(`{"eventTime":"2027-01-02T12:00:00Z","eventID":"e","eventSource":%q,"eventName":%q,"userAgent":%q,`+
		`"userIdentity":{"arn":"arn:aws:sts::1:assumed-role/r/s","accessKeyId":"hunter2"},"requestParameters":{%s}%s}`, source, name, agent, request, rest)
}

func notice(kind, detail string) string {
	return fmt.Sprintf(`{"id":"n","time":"2027-01-02T12:00:00Z","source":"aws.autoscaling","detail-type":%q,"detail":{"AutoScalingGroupName":"asg","EC2InstanceId":"i-1",%s}}`, kind, detail)
}

var records = []struct{ record, want string }{
	{
		call(balancing, "RegisterTargets", "elbv2.k8s.aws/v2.13.0", `"targetGroupArn":"`+groupARN+`","targets":[{"id":"10.0.0.1","port":80}]`, ""),
		`lb-change group=web actor=r/s reason=add outcome=succeeded names=10.0.0.1:80 key=e detail={"caller":"aws-load-balancer-controller","version":"2.13.0","member_kind":"pods"}`,
	},
	{
		call(balancing, "DeregisterInstancesFromLoadBalancer", "aws-cli/2", `"loadBalancerName":"elb","instances":[{"instanceId":"i-1"}]`, `,"errorCode":"AccessDenied"`),
		`lb-change group=elb actor=r/s reason=remove outcome=failed names=i-1 key=e detail={"caller":"user","tool":"the AWS CLI","error":"AccessDenied"}`,
	},
	{
		call(balancing, "AddTags", "", `"resourceArns":["`+groupARN+`"],"tags":[{"key":"pin","value":"hunter2"},{"key":"ingress.k8s.aws/stack","value":"shop/site"},{"key":"ingress.k8s.aws/resource","value":"shop/site-web-ui:80"}]`, ""),
		"lb-owner object=shop/web-ui group=web",
	},
	{
		call(balancing, "ConfigureHealthCheck", "", `"loadBalancerName":"elb","healthCheck":{"target":"HTTP:32000/healthz","interval":10,"timeout":5}`, ""),
		`health-check group=elb actor=r/s reason=update outcome=succeeded key=e detail={"caller":"unknown","check":{"type":"HTTP","portSpecification":"","port":32000,"requestPath":"/healthz","host":"","checkIntervalSec":10,"timeoutSec":5,"healthyThreshold":0,"unhealthyThreshold":0}}`,
	},
	{
		call(scaling, "SetDesiredCapacity", "aws-sdk-go/1.48.7 cluster-autoscaler/v1.34.2", `"autoScalingGroupName":"asg","desiredCapacity":0`, ""),
		"group-resized group=asg actor=cluster-autoscaler outcome=succeeded to=0 key=e",
	},
	{call(scaling, "UpdateAutoScalingGroup", "", `"autoScalingGroupName":"asg","maxSize":9`, ""), ""},
	{
		call(scaling, "TerminateInstanceInAutoScalingGroup", "cluster-autoscaler", `"instanceId":"i-1"`, `,"responseElements":{"activity":{"autoScalingGroupName":"asg"}}`),
		"node-removal node=i-1 group=asg actor=cluster-autoscaler outcome=succeeded key=e",
	},
	{
		call(compute, "RunInstances", "", `"userData":"hunter2"`, `,"responseElements":{"instancesSet":{"items":[{"instanceId":"i-1","privateDnsName":"ip-10-0-0-1.ec2.internal","privateIpAddress":"10.0.0.1"}]}}`),
		"instance node=ip-10-0-0-1.ec2.internal reason=launched names=10.0.0.1 key=i-1",
	},
	{
		call(compute, "CreateFleet", "karpenter.sh-1.0", `"CreateFleetRequest":{"TagSpecification":[{"Tag":{"Key":"karpenter.sh/nodepool","Value":"general"}}]}`,
			`,"responseElements":{"CreateFleetResponse":{"fleetInstanceSet":{"item":{"instanceIds":{"item":"i-1"}}}}}`),
		"scale-up group=general actor=karpenter outcome=succeeded key=e",
	},
	{call(compute, "TerminateInstances", "karpenter", `"instancesSet":{"items":[{"instanceId":"i-1"}]}`, `,"errorCode":"Client.DryRunOperation"`), ""},
	{call(compute, "BidEvictedEvent", "", "", `,"serviceEventDetails":{"instanceIdSet":["i-1"]}`), "node-removal node=i-1 actor=r/s reason=interruption outcome=succeeded key=e"},
	{call("lightsail.amazonaws.com", "CreateLoadBalancer", "", `"loadBalancerName":"elb"`, ""), ""},
	{call("sts.amazonaws.com", "AssumeRole", "", `"externalId":"hunter2"`, `,"errorMessage":"hunter2","responseElements":{"credentials":{"sessionToken":"hunter2"}}`), ""},
	{
		`{"Event time":"2027-01-02T12:00:00Z","Event name":"DeregisterTargets","User name":"u","AWS access key":"hunter2","Resources":"[{\"resourceType\":\"AWS::ElasticLoadBalancingV2::TargetGroup\",\"resourceName\":\"` + groupARN + `\"}]"}`,
		`lb-change group=web actor=u reason=remove outcome=succeeded detail={"caller":"unknown","partial":true}`,
	},
	{
		notice("EC2 Instance Launch Successful", `"Cause":"At 2027-01-02T11:59:30Z an instance was started in response to a difference between desired and actual capacity, increasing the capacity from 2 to 3."`),
		"scale-up group=asg actor=cloud-autoscaling outcome=succeeded from=2 to=3 key=asg@2027-01-02T11:59:30Z",
	},
	{
		notice("EC2 Instance Terminate Successful", `"Cause":"At 2027-01-02T11:59:30Z instances were launched to balance instances in zones a b with other zones"`),
		"node-removal node=i-1 group=asg actor=cloud-autoscaling reason=rebalance outcome=succeeded key=n",
	},
	{notice("EC2 Instance-terminate Lifecycle Action", `"LifecycleActionToken":"hunter2"`), ""},
}

func TestRecords(t *testing.T) {
	for _, test := range records {
		cloudtest.Check(t, Rules(), test.record, test.want)
	}
}

func TestCallers(t *testing.T) {
	for record, want := range map[string]string{
		`{"userAgent":"kubernetes/v1.27.0 aws-sdk-go/1.44"}`:                                    "service-controller",
		`{"userAgent":"aws-sdk-go/1.42 (go1.17; linux) elbv2.k8s.aws/v2.4.0"}`:                  "aws-load-balancer-controller",
		`{"userIdentity":{"invokedBy":"autoscaling.amazonaws.com"}}`:                            "cloud-autoscaling",
		`{"userAgent":"AWS Internal","sessionCredentialFromConsole":"true"}`:                    "user",
		`{"userAgent":"cloudformation.amazonaws.com","userIdentity":{"arn":"r/u@example.com"}}`: "unknown",
		`{"userAgent":"Boto3/1.34","userIdentity":{"type":"AssumedRole"}}`:                      "unknown",
	} {
		if got := classify(fastjson.MustParse(record)).Type; string(got) != want {
			t.Errorf("%s: got %s, want %s", record, got, want)
		}
	}
}

func FuzzRecords(f *testing.F) {
	for _, test := range records {
		f.Add(test.record)
	}
	f.Add("83cb1c8a-a5ab-4e19-92e0-1bc44bcd38f9\t2020-06-09, 10:13:04 PM\tu\tCreateLoadBalancer\t\t[]\t\teu-west-1\t\t192.0.2.1")
	f.Fuzz(func(t *testing.T, text string) {
		if row, ok := ConsoleRow(text); ok {
			text = row
		}
		cloudtest.Read(t, Rules(), text)
	})
}

func BenchmarkRecords(b *testing.B) {
	cloudtest.Benchmark(b, Rules(), strings.Repeat(records[0].record+"\n"+records[12].record+"\n", 100))
}
