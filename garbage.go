package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// largeHeap is more than any run of a few thousand messages needs.
	largeHeap = 48 << 20
	// garbagePercent is how far a large heap may grow between two collections. Go's default is 100.
	garbagePercent = 35
)

// collectSoonerOnceLarge saves a large run a third of its memory, and spares a loop the further collections.
// It looks at the heap after each collection. A GOGC of the user's own comes first.
func collectSoonerOnceLarge() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > largeHeap {
		debug.SetGCPercent(garbagePercent)
		return
	}
	// Nothing refers to this value, so its cleanup runs after the next collection.
	runtime.AddCleanup(new(*int), func(int) { collectSoonerOnceLarge() }, 0)
}
