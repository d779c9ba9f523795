package emit

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestASlabKeepsEachStringUntilItIsReset(t *testing.T) {
	random, slab := rand.New(rand.NewPCG(1, 2)), &Slab{}
	for range 3 {
		var texts, kept []string
		for i := range 200 {
			texts = append(texts, strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(1<<(i%19))))
			kept = append(kept, slab.Keep(texts[i]))
		}
		if !slices.Equal(kept, texts) || slab.used < 2 {
			t.Fatalf("strings changed, or took only %d pages", slab.used)
		}
		slab.Reset()
	}
}
