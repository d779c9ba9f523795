package analysis

import "testing"

// PageAll makes the correlators put nearly everything on the shelf, for the length of a test.
func PageAll(t testing.TB) {
	items := pooledItems
	pooledItems = 3
	t.Cleanup(func() { pooledItems = items })
}
