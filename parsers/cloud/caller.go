package cloud

import (
	"strings"

	"backwake/schema"
)

// agents are the callers that a user agent shows in any cloud. The first whose
// mark is in it wins, since tools append their names to those of their libraries.
var agents = []struct {
	mark   string
	caller schema.CallerType
	tool   string
}{
	{"cluster-autoscaler", schema.CallerAutoscaler, ""},
	{"karpenter", schema.CallerKarpenter, ""},
	{"elbv2.k8s.aws", schema.CallerAWSController, ""},
	{"terraform/", schema.CallerTerraform, "Terraform"},
	{"opentofu/", schema.CallerTerraform, "OpenTofu"},
	{"terraform-provider", schema.CallerTerraform, "Terraform"},
	{"kubernetes/", schema.CallerServiceController, ""},
	{"gce managed instance group", schema.CallerCloudAutoscaling, ""},
	{"gcloud/", schema.CallerUser, "gcloud"},
	{"aws-cli/", schema.CallerUser, "the AWS CLI"},
	{"mozilla/", schema.CallerUser, Console},
}

// Console is the tool of a person in a browser.
const Console = "the console"

// ByAgent classifies a caller by its user agent.
func ByAgent(userAgent string) schema.Caller {
	userAgent = strings.ToLower(userAgent)
	for _, agent := range agents {
		if _, after, found := strings.Cut(userAgent, agent.mark); found {
			return schema.Caller{Type: agent.caller, Tool: agent.tool, Version: leadingVersion(after, agent.caller)}
		}
	}
	return schema.Caller{Type: schema.CallerUnknown}
}

// leadingVersion reads "/v1.34.2 …" for the callers whose version bears on what they do.
func leadingVersion(text string, caller schema.CallerType) string {
	if !caller.Reconciles() && caller != schema.CallerAutoscaler {
		return ""
	}
	text = strings.TrimLeft(text, "/v")
	return text[:len(text)-len(strings.TrimLeft(text, "0123456789."))]
}
