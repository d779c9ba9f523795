package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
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
		followHeap(struct{}{})
	}
}

// followHeap lifts the limit, after a collection, while most of it is in use. Under
// one that it cannot meet, the collector would run without pause.
func followHeap(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	limit := int64(softLimit)
	if live[0].Value.Uint64() > softLimit/8*7 {
		limit = math.MaxInt64
	}
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new(*byte), followHeap, struct{}{})
}
