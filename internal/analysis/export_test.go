package analysis

import "testing"

// HoldOnly lowers the number of actions that an analyzer holds, for the length of a test.
func HoldOnly(t testing.TB, actions uint64) {
	before := heldActions
	heldActions = actions
	t.Cleanup(func() { heldActions = before })
}

// PageAll makes the correlators put nearly everything on the shelf, for the length of a test.
func PageAll(t testing.TB) {
	items := pooledItems
	pooledItems = 3
	t.Cleanup(func() { pooledItems = items })
}

// HoldStoriesOf lowers the number of facts in a story's window, for the length of a test.
func HoldStoriesOf(t testing.TB, facts uint64) {
	before := heldStoryFacts
	heldStoryFacts = facts
	t.Cleanup(func() { heldStoryFacts = before })
}
