package membership

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"backwake/correlate"
	"backwake/schema"
)

// maxEpisodes bounds each kind of story in a chain. The details hold them all.
const maxEpisodes = 20

func lastOf[T any](items []T, count int) []T { return items[max(0, len(items)-count):] }

func (s *story) chain() []schema.Link {
	var episodes [][]schema.Link
	for _, r := range lastOf(s.reverts, maxEpisodes) {
		episodes = append(episodes, r.links("removed", "put back"))
	}
	for _, r := range lastOf(s.purges, maxEpisodes) {
		episodes = append(episodes, r.links("added", "took out"))
	}
	for _, f := range lastOf(s.failures, maxEpisodes) {
		episodes = append(episodes, f.links())
	}
	if s.emptied != nil {
		episodes = append(episodes, s.emptied.links())
	}
	if step := s.foundNoNodes(); step != nil {
		episodes = append(episodes, []schema.Link{stated(step.Time, "The service controller found no eligible node", step.Evidence())})
	}
	if len(episodes) == 0 {
		for _, c := range lastOf(s.changes, maxEpisodes) {
			episodes = append(episodes, c.links())
		}
	}
	if len(episodes) == 0 {
		for _, operation := range lastOf(s.unlisted, maxEpisodes) {
			episodes = append(episodes, []schema.Link{stated(operation.Time, capital(nameOf(operation.Party))+" updated the load balancer", operation.Evidence()...)})
		}
	}
	for i, episode := range episodes {
		for j := range episode {
			episode[j].Episode = i
		}
	}
	return slices.Concat(episodes...)
}

func stated(at time.Time, what string, evidence ...schema.Evidence) schema.Link {
	return schema.Link{Time: schema.When(at), What: what, Basis: schema.Stated, Evidence: evidence, Lane: schema.LaneMembers}
}

// link tells of a change. A trigger that only its time speaks for is no link of
// its own, since the cause does not rest on it.
func (c *change) link(verb string, members []string) []schema.Link {
	made := stated(c.Time, fmt.Sprintf("%s %s %s%s", capital(nameOf(c.Party)), verb, cmp.Or(correlate.List(members), "none"), using(c.Party)), c.Evidence()...)
	if len(c.trigger.evidence) == 0 || c.trigger.basis == schema.ByTiming {
		return []schema.Link{made}
	}
	started := schema.Link{
		Time: cmp.Or(schema.When(c.trigger.at), made.Time), What: "A sync started: " + c.trigger.text,
		Basis: c.trigger.basis, Evidence: c.trigger.evidence, Lane: schema.LaneMembers,
	}
	if c.trigger.kind == NodeJoined || c.trigger.kind == NodeLeft || c.trigger.kind == NodeChanged {
		started.Lane = schema.LaneNodes
	}
	return []schema.Link{started, made}
}

func (c *change) links() []schema.Link {
	return c.link(map[schema.LBAction]string{schema.LBAdd: "added", schema.LBRemove: "removed", schema.LBSet: "set the members to"}[c.action], c.members)
}

func (r *revert) links(did, undid string) []schema.Link {
	return append(r.done.link(did, r.members), r.undoing.link(undid, r.members)...)
}

func (f *failure) links() []schema.Link {
	what := fmt.Sprintf("%s failed to %s", capital(nameOf(f.party)), f.attempt())
	links := []schema.Link{stated(f.first.Time, what, f.first.Evidence()...)}
	if f.count > 1 {
		links = append(links, stated(f.last.Time, what+" again", f.last.Evidence()...))
	}
	return links
}
