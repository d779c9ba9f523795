package origin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// Schedule is a CronJob as it was last seen.
type Schedule struct {
	// Name is "namespace/name".
	Name               string
	Cron               string
	Suspended, Deleted bool
	Origin             string
}

// workloadIndex holds what is known of controllers, by "namespace/name".
type workloadIndex struct {
	jobs      map[string]schema.Fact
	schedules map[string]Schedule
	templates map[string]kube.PodSpec
	// targets are by HPA, hpas by target, and priorities by class.
	targets, hpas map[string]string
	priorities    map[string]int32
	// deschedulers run it, by their image or else by their name.
	deschedulers []string
	// deployments are by ReplicaSet.
	deployments map[string]schema.Ref
}

func indexWorkloads(facts []schema.Fact, objects []schema.Object) workloadIndex {
	index := workloadIndex{
		jobs: map[string]schema.Fact{}, schedules: map[string]Schedule{}, templates: map[string]kube.PodSpec{},
		targets: map[string]string{}, hpas: map[string]string{},
		priorities: map[string]int32{}, deployments: map[string]schema.Ref{},
	}
	deschedulers := map[string]bool{}
	for _, fact := range facts {
		switch {
		case fact.Kind == schema.FactJobCreated:
			if known, seen := index.jobs[fact.Object.Key()]; !seen || fact.Related.Name != "" && (known.Related.Name == "" || fact.Slack < known.Slack) {
				index.jobs[fact.Object.Key()] = fact
			}
			if cronJob := index.workloadOf(schema.Ref{Kind: "Job", Namespace: fact.Object.Namespace, Name: fact.Object.Name}); cronJob.Kind == "CronJob" {
				deschedulers[cronJob.Key()] = strings.Contains(cronJob.Name, schema.ActorDescheduler)
			}
		case fact.Kind == schema.FactReplicaSetScaled && fact.Related.Name != "":
			index.deployments[fact.Object.Key()] = schema.Ref{Kind: "Deployment", Namespace: fact.Object.Namespace, Name: fact.Related.Name}
		case fact.Kind == schema.FactHPATarget:
			index.targets[fact.Object.Key()] = fact.Related.Name
			index.hpas[schema.Ref{Namespace: fact.Object.Namespace, Name: fact.Related.Name}.Key()] = fact.Object.Name
		}
	}
	for _, life := range state.Build[controller](objects) {
		index.read(life)
	}
	for name, template := range index.templates {
		deschedulers[name] = slices.ContainsFunc(template.Containers, func(c kube.Container) bool {
			return strings.Contains(c.Image, schema.ActorDescheduler)
		}) || deschedulers[name]
	}
	maps.DeleteFunc(deschedulers, func(_ string, runsIt bool) bool { return !runsIt })
	index.deschedulers = slices.Sorted(maps.Keys(deschedulers))
	return index
}

// controller holds what is read of a CronJob, a Deployment, a StatefulSet or a PriorityClass.
type controller struct {
	Value *int32 `json:"value"`
	Spec  struct {
		Schedule    string        `json:"schedule"`
		Suspend     bool          `json:"suspend"`
		JobTemplate kube.Workload `json:"jobTemplate"`
		Template    kube.Pod      `json:"template"`
	} `json:"spec"`
}

func (index workloadIndex) read(life state.Life[controller]) {
	last := life.Last()
	key, spec, template := life.Ref.Key(), last.Object.Spec, last.Object.Spec.Template.Spec
	switch {
	case last.Object.Value != nil:
		index.priorities[key] = *last.Object.Value
	case life.Ref.Kind == "CronJob":
		template = spec.JobTemplate.Spec.Template.Spec
		index.schedules[key] = Schedule{Name: key, Cron: spec.Schedule, Suspended: spec.Suspend, Deleted: last.Deleted, Origin: last.Sighting.Origin}
	}
	if len(template.Containers) > 0 {
		index.templates[key] = template
	}
}

func (index workloadIndex) workloadOf(owner schema.Ref) schema.Ref {
	if job := index.jobs[owner.Key()]; job.Related.Name != "" {
		return schema.Ref{Kind: "CronJob", Namespace: owner.Namespace, Name: job.Related.Name}
	}
	if deployment, known := index.deployments[owner.Key()]; known {
		return deployment
	}
	return kube.WorkloadOf(owner)
}

func (index workloadIndex) traitsOf(workload schema.Ref) (schema.PodTraits, bool) {
	template, known := index.templates[workload.Key()]
	traits := schema.PodTraits{Priority: template.Priority, PriorityClass: template.PriorityClassName, GraceSeconds: template.GraceSeconds}
	if value, ok := index.priorities[template.PriorityClassName]; ok {
		traits.Priority = &value
	}
	for _, container := range template.Containers {
		traits.Images = append(traits.Images, container.Image)
	}
	return traits, known
}

// WorkloadOf follows a ReplicaSet to its Deployment and a Job to its CronJob.
func (t *Tracer) WorkloadOf(owner schema.Ref) schema.Ref { return t.workloads.workloadOf(owner) }

// Schedules lists the CronJobs whose spec is known, by name.
func (t *Tracer) Schedules() []Schedule {
	var all []Schedule
	for _, name := range slices.Sorted(maps.Keys(t.workloads.schedules)) {
		all = append(all, t.workloads.schedules[name])
	}
	return all
}

// callerOf gives the workload whose pod made an eviction. A log's name gives no namespace.
func (t *Tracer) callerOf(eviction schema.Eviction) schema.Ref {
	return t.WorkloadOf(t.pods.ownerOf(schema.ParseRef("Pod", eviction.ActorPod)))
}

// learnDescheduler takes its name from the evictions if nothing else gives it,
// so that those whose records name no caller count for the same culprit.
func (t *Tracer) learnDescheduler() {
	var callers []schema.Ref
	for _, eviction := range t.Evictions {
		if eviction.Actor == schema.ActorDescheduler && eviction.ActorPod != "" {
			callers = append(callers, t.callerOf(eviction))
		}
	}
	if len(t.workloads.deschedulers) == 0 && len(correlate.GroupBy(callers, func(caller schema.Ref) string { return caller.Name })) == 1 {
		t.workloads.deschedulers = []string{slices.MaxFunc(callers, func(a, b schema.Ref) int { return cmp.Compare(a.Namespace, b.Namespace) }).Key()}
	}
}

// DeschedulerOf names the workload that made an eviction, as far as it can be told.
func (t *Tracer) DeschedulerOf(eviction schema.Eviction) string {
	caller := t.callerOf(eviction)
	if caller.Namespace != "" {
		return caller.Key()
	}
	for _, name := range t.workloads.deschedulers {
		if len(t.workloads.deschedulers) == 1 || schema.ParseRef("", name).Name == caller.Name {
			return name
		}
	}
	return cmp.Or(caller.Name, schema.ActorDescheduler)
}

// IsDescheduler reports whether a workload runs the descheduler.
func (t *Tracer) IsDescheduler(workload string) bool {
	return slices.Contains(t.workloads.deschedulers, workload)
}
