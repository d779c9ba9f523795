package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"backwake/correlate/story"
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
	// Clock is empty if the link is undated.
	Clock string
	// Grounds is the basis and the origins: "stated; ca.log:41, 45".
	Grounds string
	// Quotes is the evidence to print: all of it, or the first if folded.
	Quotes []schema.Evidence
}

// foldChain groups a chain by episode. A long one keeps the part that tells
// most, since the rest repeats it.
func foldChain(incident schema.Incident, whole bool) (episodes [][]Step, title string) {
	chain := incident.Chain
	title = "How it happened"
	groups := byEpisode(chain)
	if !whole && incident.Kind != story.Kind && len(chain) > foldedSteps {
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
		title += fmt.Sprintf(" (%d of %s)", shown, count(len(chain), "link"))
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

// fullest keeps the longest episode, the latest among equals, and as many of
// its neighbours as fit.
func fullest(groups [][]schema.Link) [][]schema.Link {
	from := 0
	for i, group := range groups {
		if len(group) >= len(groups[from]) {
			from = i
		}
	}
	to, room := from+1, foldedSteps-len(groups[from])
	if room < 0 {
		return [][]schema.Link{groups[from][:foldedSteps]}
	}
	for ; to < len(groups) && len(groups[to]) <= room; to++ {
		room -= len(groups[to])
	}
	for ; from > 0 && len(groups[from-1]) <= room; from-- {
		room -= len(groups[from-1])
	}
	return groups[from:to]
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
