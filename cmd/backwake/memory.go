package main

import (
	"os"
	"runtime/debug"
)

// softLimit is the memory near which the collector works harder rather than let the heap grow.
const softLimit = 400 << 20

// ballast is never touched, so it takes no memory. It spares a small heap a
// collection for every two megabytes that it grows by.
var ballast []byte //nolint:unused // The collector counts it.

func tuneCollector() {
	// Most of the heap is buffers without pointers, so collecting sooner costs little.
	debug.SetGCPercent(50)
	ballast = make([]byte, 32<<20)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimit)
	}
}
