package main

import (
	"os"
	"strings"
	"testing"

	"backwake/internal/storetest"
	"backwake/queries"
)

func TestSavedQueries(t *testing.T) {
	command := storeWith(t, "../../internal/report/testdata/synthetic/scale-down-blocked.log", "--cluster", "pinned", "--year", "2026")
	for cluster, recording := range map[string]string{"flap": "flap-descheduler", "hpa": "hpa-behavior", "lb": "lb-membership"} {
		if got := command("", "import", "--cluster", cluster, storetest.Recording(t, recording)+"/input"); got.status != exitDone {
			t.Fatalf("import: %+v", got)
		}
	}
	// Each gives part of the first row, or nothing if there must be none.
	tried := map[string]bool{}
	for line, want := range map[string]string{
		"busiest-hpas top=1":                        "hpa,shop,orders,14,0,10,80,",
		"busiest-hpas --until 2020-01-01":           "",
		"evictions-by-actor namespace=sh*":          "flap,descheduler,RemoveDuplicates,20,1,",
		"evictions-by-actor namespace=s_op":         "",
		"evictions-by-actor namespace=x');--":       "",
		"flaps-by-day":                              `2027-01-02,flap,workers,4,0.9,"[""descheduler""]"`,
		"flaps-by-day --since 2027-01-02T17:57:00Z": "2027-01-02,flap,workers,2,",
		"frequent-errors source=*-autoscaler":       "flap,cluster-autoscaler,warning,clusterstate.go:670,73,",
		"lb-changes-by-actor service=shop/edge":     "lb,a2c815c51f7234523ae506d40800d087,shop/edge,service-controller,add,",
		"members-at service=shop/api at=2030-01-01": "lb,a55baeb8fd2cb4e739b1bb6944a448e6,shop/api,[],true,",
		"members-at at=2020-01-01":                  "",
		"most-evicted":                              "flap,shop,web,20,",
		"most-evicted --cluster hpa":                "",
		"most-preempted":                            "flap,overprovisioning,overprovisioner,20,shop/web-",
		"node-churn group=workers":                  "2027-01-02,flap,workers,5,5,0",
		"pod-deletions-by-cause workload=web":       "flap,eviction,descheduler,20,1,",
		"problems --cluster flap":                   ",node-flapping,flap,workers,",
		"scale-up-triggers":                         "flap,overprovisioning/overprovisioner,workers,5,",
		"wasted-node-hours":                         "flap,workers,4,0.1,descheduler,",
		"who-pins-nodes":                            "pinned,thumbnails-7c9b6d5f8-w4k2p,local storage,1,46,",
	} {
		args := strings.Fields(line)
		tried[args[0]] = true
		got := command("", append([]string{"query", "-o", "csv"}, args...)...)
		_, rows, _ := strings.Cut(got.stdout, "\n")
		if first, _, _ := strings.Cut(rows, "\n"); got.status != exitDone || !strings.Contains(first, want) || want == "" && rows != "" {
			t.Errorf("%s: got %+v, want %s", line, got, want)
		}
	}
	for _, saved := range queries.SavedQueries() {
		if !tried[saved.Name] {
			t.Errorf("%s has no case", saved.Name)
		}
	}
}

func TestTheManualListsEverySavedQuery(t *testing.T) {
	manual, err := os.ReadFile("../../docs/search.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rowsOf[struct{ Name, Description, Parameters string }](t, backwake(t, "", "query", "-o", "json")) {
		want := strings.ToLower("| " + row.Name + " | " + row.Description + " | " + row.Parameters + " |")
		if !strings.Contains(strings.ToLower(strings.ReplaceAll(string(manual), "`", "")), want) {
			t.Errorf("docs/search.md lacks %s", want)
		}
	}
}

func TestQueryMistakes(t *testing.T) {
	for line, says := range map[string]string{
		"flaps":                 `no saved query "flaps"`,
		"most-evicted ns=shop":  "it takes namespace=* top=20",
		"most-evicted top=many": "not a whole number",
		"members-at at=noon":    "2h or 3d",
	} {
		if got := backwake(t, "", strings.Fields("query "+line)...); got.status != exitUsage || !strings.Contains(got.stderr, says) {
			t.Errorf("%s: got %+v, want %q", line, got, says)
		}
	}
}
