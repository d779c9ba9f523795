package schema

// Facts about load balancers, and about the cloud's side of nodes.
const (
	// FactLBChange is one sighting of a change of membership, or of its result:
	// Group (the load balancer) or Object (its Service) where given, Reason (an
	// LBAction), Names (the members), To (how many there are, if Names is cut
	// short), Actor (the account), Key (the cloud's operation), Outcome and an
	// LBCall. Only a result has an Outcome.
	FactLBChange FactKind = "lb-change"
	// FactLBOwner ties a cloud resource, Group, to a Service or Ingress, Object.
	FactLBOwner FactKind = "lb-owner"
	// FactLBSync is a step of the service controller that names no member:
	// Reason (an LBStep), and Object and an LBCall where given.
	FactLBSync FactKind = "lb-sync"
	// FactInstance ties a machine to its node: Node, and Key (the cloud's name
	// for the machine), Group (its pool) and Names (its addresses) where given.
	// Reason is InstanceLaunched if the record is of its launch.
	FactInstance FactKind = "instance"
	// FactHealthCheck is one sighting of a write to a cloud health check: Group
	// (its name), Reason (a CheckVerb), Actor (the account), Key, Outcome and a
	// HealthCheckCall.
	FactHealthCheck FactKind = "health-check"
	// FactIngressError is ingress-gce failing to sync an Ingress: Object and
	// Reason (the error).
	FactIngressError FactKind = "ingress-error"
)

// InstanceLaunched is the reason of a FactInstance that tells of a launch.
const InstanceLaunched = "launched"

// LBAction says what a change does to the members.
type LBAction string

// The actions on members.
const (
	LBAdd    LBAction = "add"
	LBRemove LBAction = "remove"
	// LBSet replaces all members.
	LBSet LBAction = "set"
	// LBPlace puts the one machine in Names into the load balancers in
	// LBCall.Pools and no others. The views turn it into adds and removes.
	LBPlace LBAction = "place"
)

// LBStep is a step of the service controller.
type LBStep string

// The steps that name no member.
const (
	// LBStarted is the controller starting, or taking the lead.
	LBStarted LBStep = "started"
	// LBEnsuring is a sync of one Service for any reason but a node change.
	LBEnsuring LBStep = "ensuring"
	// LBSyncFailed is such a sync failing.
	LBSyncFailed LBStep = "failed"
	// LBNoNodes is a sync finding no eligible node.
	LBNoNodes LBStep = "no-nodes"
)

// CallerType says what kind of party changed a cloud resource.
type CallerType string

// The kinds of caller.
const (
	CallerServiceController CallerType = "service-controller"
	CallerIngressController CallerType = "ingress-controller"
	CallerAWSController     CallerType = "aws-load-balancer-controller"
	// CallerCloudAutoscaling is a managed instance group or Auto Scaling.
	CallerCloudAutoscaling CallerType = "cloud-autoscaling"
	CallerAutoscaler       CallerType = ActorAutoscaler
	CallerKarpenter        CallerType = ActorKarpenter
	CallerUser             CallerType = "user"
	CallerTerraform        CallerType = "terraform"
	CallerUnknown          CallerType = "unknown"
)

// Reconciles reports whether the caller is a Kubernetes controller that keeps
// load balancers in step with the cluster.
func (c CallerType) Reconciles() bool {
	return c == CallerServiceController || c == CallerIngressController || c == CallerAWSController
}

// Caller is who made a call, as far as the record shows.
type Caller struct {
	Type CallerType `json:"caller,omitempty"`
	// Tool is what a person or an account used, such as "gcloud".
	Tool    string `json:"tool,omitempty"`
	Version string `json:"version,omitempty"`
	// Inferred is set when Type rests on what was called, not on who called.
	Inferred bool `json:"inferred,omitempty"`
}

// LBLifecycle marks the call that made or destroyed a load balancer.
type LBLifecycle string

// The ends of a load balancer's life.
const (
	LBCreated LBLifecycle = "created"
	LBDeleted LBLifecycle = "deleted"
)

// MemberKind says what a load balancer's members are.
type MemberKind string

// The kinds of member. The empty one means nodes.
const (
	MemberPods   MemberKind = "pods"
	MemberGroups MemberKind = "groups"
)

// LBCall is the detail of FactLBChange and FactLBSync.
type LBCall struct {
	Caller
	// Scope tells apart load balancers of one name: an Azure resource group.
	Scope      string      `json:"scope,omitempty"`
	MemberKind MemberKind  `json:"member_kind,omitempty"`
	Lifecycle  LBLifecycle `json:"lifecycle,omitempty"`
	// Partial is set when the record lists only some of the members, or none.
	Partial bool     `json:"partial,omitempty"`
	Pools   []string `json:"pools,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// CheckVerb says what a call did to a health check.
type CheckVerb string

// The writes to a health check.
const (
	CheckCreate CheckVerb = "create"
	// CheckUpdate replaces the check, and CheckPatch only the fields given.
	CheckUpdate CheckVerb = "update"
	CheckPatch  CheckVerb = "patch"
	CheckDelete CheckVerb = "delete"
)

// Check is a health check, under Compute Engine's field names.
type Check struct {
	Type              string `json:"type"`
	PortSpecification string `json:"portSpecification"`
	// Port is nil when none is sent, or it is not yet known.
	Port               *int32 `json:"port"`
	RequestPath        string `json:"requestPath"`
	Host               string `json:"host"`
	CheckIntervalSec   int32  `json:"checkIntervalSec"`
	TimeoutSec         int32  `json:"timeoutSec"`
	HealthyThreshold   int32  `json:"healthyThreshold"`
	UnhealthyThreshold int32  `json:"unhealthyThreshold"`
}

// HealthCheckCall is the detail of FactHealthCheck.
type HealthCheckCall struct {
	Caller
	// Check is nil when the record holds no request body.
	Check       *Check `json:"check,omitempty"`
	Description string `json:"description,omitempty"`
	Error       string `json:"error,omitempty"`
}
