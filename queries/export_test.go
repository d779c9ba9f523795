package queries

import (
	"context"
	"testing"
	"time"
)

// SliceFinely cuts a history every three minutes, for the length of a test.
func SliceFinely(t testing.TB) {
	facts, step := sliceFacts, sliceStep
	sliceFacts, sliceStep = 1, 3*time.Minute
	t.Cleanup(func() { sliceFacts, sliceStep = facts, step })
}

// CutEras makes an era of each minute, for the length of a test.
func CutEras(t testing.TB) {
	SliceFinely(t)
	sliceStep = time.Minute
}

// CountSlices says in how many parts a view is read.
func (r *Reader) CountSlices(ctx context.Context, view string) (int, error) {
	r, err := r.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	parts, err := r.slicesFor(ctx, actionsQuery(view), Everything)
	return len(parts), err
}
