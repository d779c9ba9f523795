package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/schema"
)

const (
	// foldedSteps is how many links a folded chain shows.
	foldedSteps = 12
	// citedOrigins is how many origins a step gives before it counts the rest.
	citedOrigins = 2
)

// Step is one link of a chain.
type Step struct {
	schema.Link
	Clock string
	// Grounds is the basis and the origins: "stated; ca.log:41, 45".
	Grounds string
	// Quotes is the evidence to print: all of it, or the first if folded.
	Quotes []schema.Evidence
}

// foldChain groups a chain by episode. A long one keeps the episodes that tell
// most, since the others repeat them.
func foldChain(incident schema.Incident, whole bool) (episodes [][]Step, title string) {
	chain := incident.Chain
	title = "How it happened"
	groups := byEpisode(chain)
	if !whole && incident.Kind != storyKind && len(chain) > foldedSteps {
		groups = fullest(groups)
	}
	shown := 0
	var before *time.Time
	for _, group := range groups {
		steps := make([]Step, len(group))
		for i, link := range group {
			steps[i] = Step{Link: link, Clock: clock(link.Time, before), Grounds: grounds(link), Quotes: link.Evidence}
			if !whole {
				steps[i].Quotes = link.Evidence[:min(len(link.Evidence), 1)]
			}
			before = cmp.Or(link.Time, before)
		}
		shown += len(steps)
		episodes = append(episodes, steps)
	}
	if shown < len(chain) {
		title += fmt.Sprintf(" (%d of %s)", shown, count(len(chain), "step"))
	}
	return episodes, title
}

func byEpisode(chain []schema.Link) [][]schema.Link {
	var groups [][]schema.Link
	positions := map[int]int{}
	for _, link := range chain {
		at, seen := positions[link.Episode]
		if !seen {
			at, positions[link.Episode] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], link)
	}
	return groups
}

// fullest keeps the longest episodes that fit, and the latest among equals.
func fullest(groups [][]schema.Link) [][]schema.Link {
	ranked := make([]int, len(groups))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortFunc(ranked, func(a, b int) int { return cmp.Or(len(groups[b])-len(groups[a]), b-a) })
	if longest := groups[ranked[0]]; len(longest) > foldedSteps {
		return [][]schema.Link{longest[:foldedSteps]}
	}
	fit := 0
	for room := foldedSteps; fit < len(ranked) && len(groups[ranked[fit]]) <= room; fit++ {
		room -= len(groups[ranked[fit]])
	}
	var kept [][]schema.Link
	for _, i := range slices.Sorted(slices.Values(ranked[:fit])) {
		kept = append(kept, groups[i])
	}
	return kept
}

func grounds(link schema.Link) string {
	if len(link.Evidence) == 0 {
		return string(link.Basis)
	}
	return string(link.Basis) + "; " + origins(link.Evidence)
}

// origins gives "ca.log:41, 45 +2" or "ca.log:41, events.json:7".
func origins(evidence []schema.Evidence) string {
	var parts []string
	previous := ""
	for _, cited := range evidence[:min(len(evidence), citedOrigins)] {
		file := cited.Origin[:strings.LastIndex(cited.Origin, ":")+1]
		if file == previous {
			parts = append(parts, cited.Origin[len(file):])
		} else {
			parts = append(parts, cited.Origin)
		}
		previous = file
	}
	text := strings.Join(slices.Compact(parts), ", ")
	if rest := len(evidence) - citedOrigins; rest > 0 {
		text += fmt.Sprintf(" +%d", rest)
	}
	return text
}
