package redact

import (
	"regexp"
	"strings"
	"testing"

	"backwake/internal/docket"
	"backwake/schema"
)

var known = []schema.Name{
	{Kind: schema.NameNamespace, Text: "shop"}, {Kind: schema.NameNamespace, Text: "batch"}, {Kind: schema.NameNamespace, Text: "kube-system"},
	{Kind: schema.NameNamespace, Text: "jobs"}, {Kind: schema.NameWorkload, Text: "web"}, {Kind: schema.NameWorkload, Text: "report"},
	{Kind: schema.NameWorkload, Text: "api"}, {Kind: schema.NameWorkload, Text: "db"}, {Kind: schema.NameWorkload, Text: "restarts"},
	{Kind: schema.NameWorkload, Text: "deletion-cost"}, {Kind: schema.NameWorkload, Text: "descheduler"},
	{Kind: schema.NameGroup, Text: "system"}, {Kind: schema.NameGroup, Text: "workers"}, {Kind: schema.NameNode, Text: "workers-2gj7v"},
	{Kind: schema.NameAccount, Text: "arn:aws:sts::123456789012:assumed-role/Admins/alice"},
	{Kind: schema.NameAccount, Text: "system:serviceaccount:kube-system:job-controller"},
}

func redacted(t testing.TB, key string, texts ...string) []string {
	t.Helper()
	var got docket.Docket
	if err := Report(docket.Of(schema.Report{Checked: texts}), &got, known, key); err != nil {
		t.Fatal(err)
	}
	return got.Frame.Checked
}

var digest = regexp.MustCompile(`(cluster|ns|node|group|workload|account|ip|name)-[a-z2-7]{7}(-[a-z2-7]{5})?`)

// kinds shows each pseudonym as its kind alone, with a + for a generated name.
func kinds(text string) string {
	return digest.ReplaceAllStringFunc(text, func(pseudonym string) string {
		parts := strings.Split(pseudonym, "-")
		return strings.ToUpper(parts[0]) + strings.Repeat("+", len(parts)-2)
	})
}

func TestNamesAreReplaced(t *testing.T) {
	for text, want := range map[string]string{
		`"Evicted pod" pod="shop/web-7d9f8c6b5-x2x4q" node="workers-2gj7v"`: `"Evicted pod" pod="NS/WORKLOAD+" node="NODE"`,
		"Scale-up in workers, for batch/report-29601230.":                   "Scale-up in GROUP, for NS/WORKLOAD+.",
		"k8s1-8a-shop-web-80 and WEB and Web":                               "NAME and WORKLOAD and WORKLOAD",
		`{"a":"x\nshop%2Fweb"}`:                                             `{"a":"x\nNS%2FWORKLOAD"}`,
		"shop/web.log:41 ca.log:2":                                          "NS/WORKLOAD.log:41 ca.log:2",
		"ip-10-120-36-56.ec2.internal i-0abc1234def567890 gke-p-a-x1":       "NODE NODE NODE",
		"10.0.3.7:443, [2001:db8::1]:80 and fd00:0:0:0:0:0:0:1.":            "IP:443, [IP]:80 and IP.",
		"by bob.smith+ops@corp.example.com, at db.corp.example.com":         "by ACCOUNT, at NAME",
		"arn:aws:sts::123456789012:assumed-role/Admins/alice":               "arn:aws:sts::ACCOUNT:assumed-role/ACCOUNT/ACCOUNT",
		"projects/acme-prod/zones/z/instances/bastion is in acme-prod":      "projects/ACCOUNT/zones/z/instances/NODE is in ACCOUNT",
		`Namespace:"payroll", Name:"ledger" means payroll runs ledger`:      `Namespace:"NS", Name:"NAME" means NS runs NAME`,
		`pod="payroll/ledger-0", then ledger-0`:                             `pod="NS/WORKLOAD", then WORKLOAD`,
		"unseen-5d8f7c9b6-zq2xv and db-0":                                   "WORKLOAD+ and WORKLOAD+",
		"arn:aws:iam::111122223333:role/deployer in eu-west-1":              "arn:aws:iam::NAME:role/NAME in eu-west-1",
		"/subscriptions/s/resourceGroups/mc_x/virtualMachines/jump":         "/subscriptions/s/resourceGroups/GROUP/virtualMachines/NAME",
		`User "carol" and system:serviceaccount:tools:sweeper`:              `User "ACCOUNT" and system:serviceaccount:NAME:NAME`,
		`pods "ledger" not found; see service payroll/front`:                `pods "WORKLOAD" not found; see service NS/WORKLOAD`,
		"cut short at worke…":                                               "cut short at NAME…",
		// Names that are also ordinary words.
		"kubectl -n jobs get jobs":                     "kubectl -n NS get jobs",
		"jobs/restarts: the pod restarts, 3 restarts":  "NS/WORKLOAD: the pod restarts, 3 restarts",
		`group system, "system", system:node:x`:        `group GROUP, "GROUP", system:node:x`,
		"metadata:\n  name: db\n  namespace: jobs\n":   "metadata:\n  name: WORKLOAD\n  namespace: NS\n",
		"deployment/db lost on deletion-cost, not api": "deployment/WORKLOAD lost on deletion-cost, not WORKLOAD",
	} {
		if got := kinds(redacted(t, "", text)[0]); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"kubectl get cronjobs,jobs,replicasets,pods -A -o json > objects.json",
		"kubectl logs -n kube-system -l app.kubernetes.io/name=cluster-autoscaler --tail=-1 --web",
		`in target group: "AccessDenied: no"`, "projects/PROJECT/logs/cloudaudit.googleapis.com%2Factivity",
		"backwake report 0123456789", "apiVersion: batch/v1", "GET /api/v1/pods from the API server",
		"controller.kubernetes.io/pod-deletion-cost: \"100\"", "--scale-down-unneeded-time=35m",
		"system:serviceaccount:kube-system:job-controller", "The descheduler runs on */30 * * * * at 22:42:14.5, v1.34.3.",
		"I0505 22:42:14.000 1 web.go:12] std::string 127.0.0.1 ::1 130.211.0.0/22 elasticloadbalancing.amazonaws.com",
	} {
		if got := redacted(t, "", text)[0]; got != text {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
}

func TestPseudonymsAreStable(t *testing.T) {
	one, other := redacted(t, "", "web", "web-7d9f8c6b5-x2x4q", "web-7d9f8c6b5-bbbbb"), redacted(t, "", "node=elsewhere", "web")
	if one[0] != other[1] || !strings.HasPrefix(one[1], one[0]) || one[1] == one[2] {
		t.Errorf("want one pseudonym for a workload, and its pods named after it: %q, %q", one, other)
	}
	if keyed := redacted(t, "secret", "web"); keyed[0] == one[0] {
		t.Errorf("the key did not change %s", keyed[0])
	}
}

// Each text is a megabyte, so anything quadratic shows at once.
func BenchmarkWorstCases(b *testing.B) {
	for _, unit := range []string{"a-", "a.", "a:", "a@", "shop/", `node="x`, `"`, `\`, "-", "workers-"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				redacted(b, "", text)
			}
		})
	}
}
