package gkeautoscaler

import (
	"testing"

	"github.com/valyala/fastjson"

	"backwake/parsers/emit"
	"backwake/parsers/rule/ruletest"
	"backwake/schema"
)

func readAll(t *testing.T, text string) schema.Batch {
	t.Helper()
	var batch schema.Batch
	v := fastjson.MustParse(text)
	if !matches(v) {
		t.Fatalf("%s is not taken", text)
	}
	if err := read(v, &emit.Output{Batch: &batch}); err != nil {
		t.Fatal(err)
	}
	return batch
}

func TestEntriesAndTheirStoredRecordsGiveTheSameFacts(t *testing.T) {
	for payload, want := range map[string]string{
		`{"status":{"measureTime":"1741946400","autoscaledNodesCount":3}}`: "",
		`{"decision":{"decideTime":"1741946400","eventId":"e","scaleUp":{"increasedMigs":[{"mig":{"name":"m","nodepool":"p"}}],"triggeringPods":[{"name":"a","namespace":"shop"}]}}}`: `scale-up object=m group=p actor=cluster-autoscaler names=shop/a key=e detail={"stage":"decided"}`,
		`{"resultInfo":{"measureTime":"1741946400","results":[{"eventId":"e","errorMsg":{"messageId":"scale.down.error.failed.to.evict.pods"}}]}}`:                                    `node-removal actor=cluster-autoscaler outcome=failed key=e detail={"stage":"ended"}`,
		`{"noDecisionStatus":{"measureTime":"1741946400","noScaleUp":{"skippedMigs":[{"mig":{"name":"m"},"reason":{"parameters":["in backoff after failed scale-up"]}}]}}}`:           "scale-up-backoff group=m actor=cluster-autoscaler",
		`{"noDecisionStatus":{"measureTime":"1741946400","noScaleDown":{"nodes":[{"node":{"name":"n"},"reason":{"messageId":"no.scale.down.node.something.new"}}]}}}`:                 "removal-blocked node=n actor=cluster-autoscaler reason=something.new",
	} {
		batch := readAll(t, `{"resource":{"labels":{"cluster_name":"prod"}},"timestamp":"2025-03-14T10:00:09Z","jsonPayload":`+payload+`}`)
		record := batch.Records[0]
		if record.Cluster != "prod" || record.Time.Unix() != 1741946400 {
			t.Errorf("%s is of %q at %v", payload, record.Cluster, record.Time)
		}
		if got, again := ruletest.Render(batch.Facts), ruletest.Render(readAll(t, record.Message).Facts); got != want || again != want {
			t.Errorf("%s\n  got: %s\nagain: %s\n want: %s", payload, got, again, want)
		}
	}
}

func TestAnObjectWithAStatusIsNotTaken(t *testing.T) {
	if matches(fastjson.MustParse(`{"kind":"Pod","status":{"phase":"Running"}}`)) {
		t.Error("a Pod was taken for GKE's status")
	}
}

func TestSamples(t *testing.T) { ruletest.CheckSamples(t, Rules()) }
