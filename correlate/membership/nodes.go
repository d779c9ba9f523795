package membership

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"backwake/correlate/paged"
	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// nodeStates is what the Nodes' versions show. What a state means depends on the
// release, which is known only once all have been read.
type nodeStates struct {
	states   *paged.Lists[string, nodeState]
	pools    map[string]pool
	provider provider
	// minor is the newest kubelet's, which is never newer than the controller's.
	minor int
}

// nodeState is what bears on membership in one version of a Node.
type nodeState struct {
	schema.Span
	Life     int
	Change   schema.Change
	Created  time.Time
	Evidence schema.Evidence
	// Stands is set if the whole Node is known, and is not being deleted.
	Stands bool
	// Exclusion is the value of the exclusion label, or nil.
	Exclusion                                 *string
	OldExclusion, Tainted, NotReady, Cordoned bool
}

func newNodeStates(spill paged.Spill) nodeStates {
	return nodeStates{states: paged.NewLists[string](spill, func(s *nodeState) time.Time { return s.From }), pools: map[string]pool{}}
}

func (n *nodeStates) add(version state.Version[kube.Node]) {
	node, name := version.Object, version.Sighting.Ref.Name
	n.states.Append(name, stateOf(version))
	n.minor = max(n.minor, minorOf(node.Status.NodeInfo.KubeletVersion))
	if scheme, _, _ := strings.Cut(node.Spec.ProviderID, ":"); slices.Contains([]provider{onGCP, onAWS, onAzure}, provider(scheme)) {
		n.provider = provider(scheme)
	}
	if i := slices.IndexFunc(kube.PoolLabels, func(label string) bool { return node.Meta.Labels[label] != "" }); i >= 0 {
		n.pools[name] = pool{node.Meta.Labels[kube.PoolLabels[i]], kube.PoolLabels[i]}
	}
	if node.Meta.Labels[gkePoolLabel] != "" {
		n.provider = onGCP
	}
}

func stateOf(version state.Version[kube.Node]) nodeState {
	node := version.Object
	hasTaint := func(keys ...string) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint kube.Taint) bool { return slices.Contains(keys, taint.Key) })
	}
	s := nodeState{
		Span: spanOf(version), Life: version.Life, Change: version.Sighting.Change, Created: node.Meta.CreationTimestamp,
		Evidence: version.Evidence(), Stands: version.Whole && !version.Deleted, Cordoned: node.Spec.Unschedulable,
		Tainted:  hasTaint("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"),
		NotReady: hasTaint("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"),
	}
	if value, labelled := node.Meta.Labels[exclusionLabel]; labelled {
		s.Exclusion = &value
	}
	_, s.OldExclusion = node.Meta.Labels[oldExclusionLabel]
	return s
}

func (c *cluster) excludes(node nodeState) bool {
	if node.Exclusion == nil {
		return node.OldExclusion && c.before(heedsLabelSince)
	}
	excluded, err := strconv.ParseBool(*node.Exclusion)
	return excluded || err != nil || c.before(readsLabelValueSince)
}

// nodeLife is a Node as far as its states have been read.
type nodeLife struct {
	// written is as the last write left it or, before any, as it was first listed.
	written, last nodeState
	joined        bool
}

// learnNode gives the moments of the nodes of one name, and notes how each was left.
// It reads only writes for what changed: a snapshot does not say when.
func (c *cluster) learnNode(name string, states *paged.List[nodeState]) (found []moment) {
	lives := map[int]*nodeLife{}
	for i := range states.Len() {
		now := *states.At(i)
		life, known := lives[now.Life]
		if !known {
			life = &nodeLife{}
			lives[now.Life] = life
		}
		note := func(span schema.Span, t turn) {
			found, life.joined = append(found, moment{Span: span, Subject: name, Turn: t, Evidence: now.Evidence}), life.joined || t == joined
		}
		for _, t := range c.turnsBetween(life.written, now) {
			note(now.Span, t)
		}
		if !now.Created.IsZero() && !life.joined {
			note(schema.Span{From: now.Created, To: now.Created.Add(time.Second)}, joined)
		}
		now.Evidence = schema.Evidence{}
		if life.last = now; now.Change != schema.ChangeSnapshot || !known {
			life.written = now
		}
	}
	for _, life := range lives {
		if life.last.Stands {
			if c.nodesSeen++; c.excludes(life.last) {
				c.excluded = append(c.excluded, name)
			}
		}
	}
	return found
}

// turnsBetween compares with a plain node when no earlier state is known.
func (c *cluster) turnsBetween(before, after nodeState) (turns []turn) {
	switch after.Change {
	case schema.ChangeSnapshot:
		return nil
	case schema.ChangeCreate:
		return []turn{joined}
	case schema.ChangeDelete:
		return []turn{left}
	}
	admitted := included
	if after.Exclusion != nil {
		admitted = overruled
	}
	for _, test := range []struct {
		was, is bool
		on, off turn
	}{
		{c.excludes(before), c.excludes(after), excluded, admitted},
		{before.Tainted, after.Tainted, tainted, untainted},
		{before.NotReady, after.NotReady, notReady, ready},
		{before.Cordoned, after.Cordoned, cordoned, released},
	} {
		switch {
		case test.is && !test.was:
			turns = append(turns, test.on)
		case test.was && !test.is:
			turns = append(turns, test.off)
		}
	}
	return turns
}
