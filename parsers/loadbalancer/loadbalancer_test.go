package loadbalancer

import (
	"testing"

	"github.com/valyala/fastjson"

	"backwake/parsers/rule"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }

func TestOnlyAWholeListIsWhole(t *testing.T) {
	const (
		updating = "Updating backends for load balancer shop/api with "
		whole    = ` detail={"caller":"service-controller"}`
		partial  = ` detail={"caller":"service-controller","partial":true}`
	)
	for list, want := range map[string]string{
		"2 nodes: [b a]":             " to=2 names=a,b" + whole,
		"0 nodes: []":                " to=0" + whole,
		"node set: map[a:{} b:{}]":   " to=2 names=a,b" + whole,
		"5 nodes: [a b <3 more>]":    " to=5 names=a,b" + partial,
		"5 nodes: [a b]":             " to=5 names=a,b" + partial,
		"5 nodes: [a b":              " to=5" + partial,
		"node set: map[a:{} ...]":    " names=a" + partial,
		"node set: map[a:{} b:{} c:": partial,
	} {
		if got := ruletest.MessageFacts(Rules(), updating+list); got != "lb-change object=shop/api reason=set"+want {
			t.Errorf("%s: got %s", list, got)
		}
	}
}

func TestEvents(t *testing.T) {
	index, service := rule.NewIndex(Rules()), schema.Ref{Kind: "Service", Namespace: "shop", Name: "api"}
	for _, test := range [][3]string{
		{
			"UpdateLoadBalancerFailed", "Error updating load balancer with new hosts [a\n  b] [node\n  names limited, total number of nodes: 2], error: denied",
			`lb-change object=shop/api reason=set outcome=failed to=2 names=a,b detail={"caller":"service-controller","error":"denied"}`,
		},
		{
			"IngressGCE_AddNodes", `Adding [a, b, ...] to InstanceGroup "k8s-ig--1"`,
			`lb-change group=k8s-ig--1 reason=add names=a,b detail={"caller":"ingress-controller","partial":true}`,
		},
		{
			"DetachFailed", `Failed to Detach 2 network endpoint(s) (NEG "web" in zone "z"): denied`,
			"lb-owner object=shop/api group=web\n" + `lb-change object=shop/api group=web reason=remove outcome=failed to=2 detail={"caller":"ingress-controller","member_kind":"pods","partial":true,"error":"denied"}`,
		},
		{"Sync", "Scheduled for sync", ""},
	} {
		if got := ruletest.Render(index.EventFacts(rule.Occurrence{Object: service, Reason: test[0], Message: test[1]})); got != test[2] {
			t.Errorf("%s:\n got %s\nwant %s", test[1], got, test[2])
		}
	}
}

func TestObjectsNameTheirResources(t *testing.T) {
	index := rule.NewIndex(Rules())
	for _, test := range [][3]string{
		{
			"Service", `{"metadata":{"annotations":{"cloud.google.com/neg-status":"{\"network_endpoint_groups\":{\"80\":\"neg\"}}"}},"spec":{"type":"LoadBalancer"}}`,
			"lb-owner object=default/web group=affffbdbc9cb84acaa49b517d66fe306\nlb-owner object=default/web group=neg",
		},
		{
			"Ingress", `{"metadata":{"annotations":{"ingress.kubernetes.io/backends":"{\"k8s1-d5fe052f-default-weather-api-80-81f38065\":\"HEALTHY\"}"}},"spec":{"backend":{"serviceName":"weather-api","servicePort":80}}}`,
			"lb-owner object=default/weather-api group=k8s1-d5fe052f-default-weather-api-80-81f38065",
		},
		{"TargetGroupBinding", `{"spec":{"targetGroupARN":"arn:targetgroup/tg/1","serviceRef":{"name":"api"}}}`, "lb-owner object=default/api group=tg"},
		{"Node", `{"metadata":{"labels":{"eks.amazonaws.com/nodegroup":"batch"}},"spec":{"providerID":"aws:///eu-west-1a/i-1"}}`, "instance node=web group=batch key=i-1"},
	} {
		object := schema.Object{Ref: schema.Ref{Kind: test[0], Namespace: "default", Name: "web", UID: "ffffbdbc-9cb8-4aca-a49b-517d66fe3065"}}
		if got := ruletest.Render(index.Objects(test[0])[0].Facts(object, fastjson.MustParse(test[1]))); got != test[2] {
			t.Errorf("%s:\n got %s\nwant %s", test[0], got, test[2])
		}
	}
}

func FuzzMessages(f *testing.F) {
	set := Rules()
	for _, message := range set.Messages {
		f.Add("", message.Sample)
	}
	for _, event := range set.Events {
		f.Add(event.Reason, event.Sample)
	}
	index := rule.NewIndex(set)
	f.Fuzz(func(t *testing.T, reason, text string) {
		facts := index.EventFacts(rule.Occurrence{Reason: reason, Message: text})
		var match rule.Match
		if found := index.Message(text, &match); found != nil && found.Facts != nil {
			facts = append(facts, found.Facts(match)...)
		}
		for _, fact := range facts {
			if fact.Kind == schema.FactLBChange && !schema.DetailOf[schema.LBCall](fact).Partial && fact.To != nil && int(*fact.To) != len(fact.Names) {
				t.Errorf("%d of %d members pass for the whole list", len(fact.Names), *fact.To)
			}
		}
	})
}
