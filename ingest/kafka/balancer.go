package kafka

import (
	"cmp"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
)

// spreadBalancer deals out the partitions of all topics in one round, so that
// members share several topics of one partition each.
type spreadBalancer struct{}

func (spreadBalancer) ProtocolName() string { return "roundrobin" }

func (spreadBalancer) UserData() ([]byte, error) { return nil, nil }

func (spreadBalancer) AssignGroups(members []kafkago.GroupMember, partitions []kafkago.Partition) kafkago.GroupMemberAssignments {
	slices.SortFunc(partitions, func(a, b kafkago.Partition) int { return cmp.Or(cmp.Compare(a.Topic, b.Topic), a.ID-b.ID) })
	assigned := kafkago.GroupMemberAssignments{}
	for _, member := range members {
		assigned[member.ID] = map[string][]int{}
	}
	next := 0
	for _, partition := range partitions {
		for range members {
			member := members[next]
			next = (next + 1) % len(members)
			if slices.Contains(member.Topics, partition.Topic) {
				assigned[member.ID][partition.Topic] = append(assigned[member.ID][partition.Topic], partition.ID)
				break
			}
		}
	}
	return assigned
}
