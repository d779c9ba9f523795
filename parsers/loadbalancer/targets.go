package loadbalancer

import (
	"encoding/json"
	"slices"

	"backwake/parsers/aws"
	"backwake/parsers/rule"
	"backwake/schema"
)

// targetMessages are those of the AWS Load Balancer Controller.
func targetMessages() []rule.Message {
	const fields = ` arn="arn:aws:elasticloadbalancing:us-east-2:111122223333:targetgroup/web/dddddddddddddddd" targets=[{"Id":"i-11111111111111111","Port":30233}]`
	message := func(text string, action schema.LBAction, outcome schema.Outcome) rule.Message {
		return rule.Message{
			Pattern: text, Source: schema.SourceAWSLoadBalancer, Sample: `"` + text + `"` + fields,
			Facts: func(m rule.Match) []schema.Fact { return targetChange(m, action, outcome) },
		}
	}
	return []rule.Message{
		message("registering targets", schema.LBAdd, ""),
		message("registered targets", schema.LBAdd, schema.OutcomeSucceeded),
		message("deRegistering targets", schema.LBRemove, ""),
		message("deRegistered targets", schema.LBRemove, schema.OutcomeSucceeded),
	}
}

func targetChange(m rule.Match, action schema.LBAction, outcome schema.Outcome) []schema.Fact {
	c := change{by: schema.CallerAWSController, balancer: aws.NameInARN(m.Text("arn")), action: action, outcome: outcome}
	var targets []struct {
		ID   string
		Port int
	}
	// Older releases list the targets only before the call.
	if json.Unmarshal([]byte(m.Text("targets")), &targets) == nil && len(targets) > 0 {
		for _, target := range targets {
			var member string
			member, c.kind = aws.Target(target.ID, target.Port)
			c.members.names = append(c.members.names, member)
		}
		slices.Sort(c.members.names)
		c.members.names, c.members.whole = slices.Compact(c.members.names), true
	}
	return c.facts()
}
