// Package schema holds the types that every layer shares, and the DDL of the
// tables that store them. It imports nothing else of backwake.
package schema

import "time"

// InputID identifies one reading of a file, or one Kafka partition.
type InputID uint64

// Position is where a record was read. It is the record's key in the store.
type Position struct {
	Input InputID
	// Line is the record's first line in a file, or its Kafka offset.
	Line uint64
	// Item tells apart the records that share a line or a message.
	Item uint32
}

// Source names the program or service that wrote a record.
type Source string

// The sources that backwake knows. An envelope may name others.
const (
	SourceAutoscaler        Source = "cluster-autoscaler"
	SourceKarpenter         Source = "karpenter"
	SourceGKEAutoscaler     Source = "gke-autoscaler"
	SourceDescheduler       Source = "descheduler"
	SourceScheduler         Source = "kube-scheduler"
	SourceControllerManager Source = "kube-controller-manager"
	SourceKubelet           Source = "kubelet"
	SourceServiceController Source = "service-controller"
	SourceIngressGCE        Source = "ingress-gce"
	SourceAWSLoadBalancer   Source = "aws-load-balancer-controller"
	SourceGKEHPA            Source = "gke-hpa"
	SourceEvents            Source = "events"
	SourceAudit             Source = "audit"
	SourceObjects           Source = "objects"
	SourceGCPAudit          Source = "gcp-audit"
	SourceCloudTrail        Source = "cloudtrail"
	SourceAzureActivity     Source = "azure-activity"
	// SourceLog is a well-formed log line whose writer is not known.
	SourceLog Source = "log"
	// SourceUnrecognized is text in no known format, such as prose or a prompt.
	SourceUnrecognized Source = "unrecognized"
)

// Format says how a record's message is to be read.
type Format string

// The formats of a stored message. All but FormatLog and FormatText are JSON.
const (
	// FormatLog is a log message without its header, plain or in klog's
	// structured form: a quoted message, then key=value pairs.
	FormatLog    Format = "log"
	FormatEvent  Format = "event"
	FormatAudit  Format = "audit"
	FormatObject Format = "object"
	// FormatCloud is a record of a cloud provider's own log.
	FormatCloud Format = "cloud"
	FormatText  Format = "text"
)

// Level is a record's severity.
type Level string

// The levels. A record that states none has the empty level.
const (
	LevelDebug   Level = "debug"
	LevelInfo    Level = "info"
	LevelWarning Level = "warning"
	LevelError   Level = "error"
	LevelFatal   Level = "fatal"
)

// Record is one log line or document as stored. Facts and objects are a pure
// function of it, so it must hold all that they are made from.
type Record struct {
	Position
	// Cluster is empty when nothing named it.
	Cluster string
	// Time is the earliest that the record can have been written, or zero if
	// it is undated.
	Time time.Time
	// Slack is how much later than Time it may have been: a second for a
	// whole-second stamp, a minute for an age of "42m".
	Slack  time.Duration
	Source Source
	Format Format
	Level  Level
	// Caller is the source file and line in a log header.
	Caller string
	// Emitter is the pod or host that an envelope or a path names.
	Emitter string
	Message string
}

// Reject is input that could not be read. Its text is not kept, since nothing
// has checked it for secrets.
type Reject struct {
	Position
	Reason string
}

// Batch is the rows that are stored together.
type Batch struct {
	Records []Record
	Facts   []Fact
	Objects []Object
	Rejects []Reject
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	clear(b.Records)
	clear(b.Facts)
	clear(b.Objects)
	*b = Batch{b.Records[:0], b.Facts[:0], b.Objects[:0], b.Rejects[:0]}
}
