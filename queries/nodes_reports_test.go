package queries_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"backwake/ingest"
	"backwake/internal/store"
	"backwake/internal/storetest"
)

// nodeRows reads the node views as short lines, by cluster. Times leave out the
// year, which most logs lack, and "-" stands for NULL.
func nodeRows(t *testing.T, from *store.Store) map[string][]string {
	t.Helper()
	const at = "formatDateTime(time, '%m-%d %T.%f')"
	rows := map[string][]string{}
	for _, view := range [][3]string{
		{"up", "scale_ups", "node_group, from_size, to_size, max_size, arrayStringConcat(pods, ','), reason, actor, outcome"},
		{"down", "node_removals", "node, node_group, mode, arrayStringConcat(pods, ','), if(replaced, 'replaced', ''), actor, outcome"},
		{"blocked", "removal_blockers", "node, node_group, reason, pod, namespace, dateDiff('second', time, until)"},
		{"run", "descheduler_runs", "evicted, if(dry_run, 'dry', '')"},
		{"evicted", "evictions", "namespace, pod, workload, node, actor, strategy"},
		{"preempted", "preemptions", "namespace, pod, workload, node, preemptor"},
		{"status", "node_group_status", "node_group, ready, registered, target_size, min_size, max_size, scale_up"},
	} {
		for _, row := range storetest.Rows(t, from, "SELECT cluster, "+at+", "+view[2]+" FROM "+view[1]+" ORDER BY ALL") {
			cluster, rest, _ := strings.Cut(row, "\t")
			rest = strings.NewReplacer(`\N`, "-", ".000000", "").Replace(rest)
			rows[cluster] = append(rows[cluster], view[0]+" "+strings.Join(strings.Fields(rest), " "))
		}
	}
	return rows
}

func TestPublicReportsGiveTheValuesThatTheyState(t *testing.T) {
	want := map[string][]string{
		"ca-backoff-cooldown": {"up 06-16 10:05:48.685623 xxxx-xxx-spot-120190101000000000000000001 15 16 500 - cluster-autoscaler -"},
		"ca-bare-pod-resets-timer": {
			"blocked 05-31 00:08:23.256785 ip-xx-xxx-xxx-xxx.us-west-2.compute.internal - not replicated checks/daemonset-test-checker-565ffb89f-btwl5-1556582249-zsk5f checks 0",
		},
		"ca-blocked-no-header": {
			"blocked - ip-10-9-38-1.ec2.internal - kube-system pod dns-controller-3586597043-531v5 kube-system -",
			"blocked - ip-10-9-49-2.ec2.internal - kube-system pod heapster-564189836-3h2ts kube-system -",
		},
		"ca-drain-then-empty": {
			"down 11-05 09:50:37.035315 ip-10-9-7-1.ec2.internal - drain default/app-2-848fdf7fcc-jmf4z,default/app-3-7768795d75-skgtk,default/app-4-66fc8d76dc-58vkv,default/app-5-7d95497c9c-8zzl4 cluster-autoscaler -",
			"down 11-05 12:50:43.216890 ip-10-9-7-1.ec2.internal - empty cluster-autoscaler -",
		},
		"ca-old-up-then-down": {
			"up 04-13 14:08:12.823425 XXX 3 4 - git/app-1123350407-69jam - cluster-autoscaler -",
			"down 04-13 14:22:41.428253 ip-10-9-47-1.eu-west-1.compute.internal - drain git/app-1123350407-69jam cluster-autoscaler -",
		},
		"ca-placeholder-echo-only": {"up 04-19 22:15:02.705904 job-worker 1 2 10 - cluster-autoscaler -"},
		"ca-scaled-up-twice": {
			"up 02-27 19:21:20.205062 worker-asg 2 3 10 default/nginx-deployment-54dc474b5-6tvzx,default/nginx-deployment-54dc474b5-llwv9 - cluster-autoscaler succeeded",
		},
		"descheduler-019-double-line": {
			"run 02-11 15:05:03.181180 1",
			"evicted 02-11 15:05:03.181180 ???-dev ???-dev-mongodb-secondary-1 ???-dev-mongodb-secondary ip-??-??-1-1.us-west-2.compute.internal descheduler LowNodeUtilization",
		},
		"descheduler-job-pod-evicted": {
			"run 06-08 19:03:49.190705 1",
			"evicted 06-08 19:03:49.190705 apps syncer-production-rm6j7 syncer-production ip-10-9-36-1.us-west-2.compute.internal descheduler RemovePodsViolatingTopologySpreadConstraint",
		},
		"events-describe-relative-age": {"up 12-31 11:41:00 ibm://acc///cluster1/nodegroup1 1 2 8 - cluster-autoscaler -"},
		"gke-no-scale-down": {
			"blocked 03-06 01:49:15 gke-example--workspace-pool-0-0a0a0a0a-aaaa workspace-pool-0 local storage builder-864fb97db6-85jjk - 0",
		},
		"karpenter-console-delete-launch": {
			"up 08-09 07:53:06.590000 default - - - - karpenter -",
			"down 08-09 07:52:34.278000 ip-10-9-34-1.eu-central-1.compute.internal - consolidation karpenter -",
			"down 08-09 07:52:43.848000 ip-10-9-43-3.eu-central-1.compute.internal - - karpenter succeeded",
		},
		"karpenter-drift-multiplies": {
			"down 06-27 19:38:01.744000 ip-10-9-157-1.eu-central-1.compute.internal - drift replaced karpenter -",
			"down 06-27 19:41:48.006000 ip-10-9-98-2.eu-central-1.compute.internal - drift replaced karpenter -",
		},
		"karpenter-json-placeholder": {"up 12-06 12:22:16.052000 arm-pool - - - default/placeholder-a-5c5f76d958-kvbls - karpenter -"},
		"karpenter-v1-replace-export": {
			"up 09-24 03:47:00.242000 on-demand - - - replacement karpenter -",
			"down 09-24 03:47:00.180000 ip-10-9-39-1.us-west-2.compute.internal on-demand consolidation replaced karpenter -",
			"down 09-24 03:58:05.956000 ip-10-9-8-3.us-west-2.compute.internal on-demand - karpenter succeeded",
		},
		"status-configmap-text": {"status 08-04 14:43:40.552637 workers-asg 6 6 7 2 70 -"},
		// The three other reports tell of no action.
	}
	const dir = "testdata/autoscaling"
	files, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	into := storetest.Open(t)
	for _, file := range files {
		if name, extension, _ := strings.Cut(file.Name(), "."); extension != "md" {
			options := ingest.Options{Cluster: name, CapturedAt: time.Date(2025, 12, 31, 12, 0, 0, 0, time.UTC)}
			storetest.Import(t, into, options, filepath.Join(dir, file.Name()))
		}
	}
	if diff := cmp.Diff(want, nodeRows(t, into)); diff != "" {
		t.Error(diff)
	}
}
