package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"backwake/correlate"
	"backwake/correlate/scaledown"
	"backwake/schema"
)

// toldBursts is how many bursts of deaths are each worth a sentence.
const toldBursts = 3

// Others sums up the deaths that no scale-down accounts for, which get no
// incident of their own.
type Others struct {
	causes causeCounts
	// told has a sentence for each burst, up to one too many.
	told []string
}

// Add takes deaths that come after those that it has.
func (o *Others) Add(deletions []schema.PodDeletion) {
	others := slices.DeleteFunc(slices.Clone(deletions), scaledown.IsVictim)
	o.causes.add(others)
	for _, burst := range bursts(others) {
		if len(o.told) <= toldBursts {
			o.told = append(o.told, fmt.Sprintf("%s (%s).", deaths(burst).What, correlate.Clock(burst[0].Time)))
		}
	}
}

// Sentences tell of the deaths.
func (o *Others) Sentences() []string {
	if len(o.told) <= toldBursts {
		return o.told
	}
	return []string{fmt.Sprintf("%s ended in other ways (%s). After an import, `backwake why pod/NAME` tells of each.", correlate.Count(o.causes.total, "pod"), &o.causes)}
}

// causeCounts counts deaths by cause, in the order in which the causes first appear.
type causeCounts struct {
	total  int
	causes []schema.DeletionCause
	counts []int
}

func (c *causeCounts) add(deletions []schema.PodDeletion) {
	c.total += len(deletions)
	for _, deletion := range deletions {
		at := slices.Index(c.causes, deletion.Cause)
		if at < 0 {
			at, c.causes, c.counts = len(c.causes), append(c.causes, deletion.Cause), append(c.counts, 0)
		}
		c.counts[at]++
	}
}

// String gives "eviction 4, preemption 2".
func (c *causeCounts) String() string {
	counts := make([]string, len(c.causes))
	for i, cause := range c.causes {
		counts[i] = fmt.Sprintf("%s %d", cmp.Or(cause, "cause unknown"), c.counts[i])
	}
	return strings.Join(counts, ", ")
}

func countCauses(deletions []schema.PodDeletion) string {
	var counts causeCounts
	counts.add(deletions)
	return counts.String()
}
