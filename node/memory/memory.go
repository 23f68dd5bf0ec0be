// Package memory paces Go's garbage collector for a node, and hands spare memory back to the system.
package memory

import (
	"context"
	"math/bits"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"raftlist/transport/pause"
)

const (
	minGarbagePercent = 12
	// extraGarbageBytes keep a small heap from collecting all the time.
	extraGarbageBytes = 64 << 20
	// minHeapBytes is the least that the runtime applies the percentage to.
	minHeapBytes = 4 << 20

	releaseInterval = 2 * time.Second
	// A node is quiet if it allocates less than quietBytes in a releaseInterval.
	quietBytes = 16 << 20
	// spareBytes are not worth a collection.
	spareBytes = 64 << 20
)

// Govern keeps the process within the machine's memory until ctx ends. Left alone, the collector lets the heap
// reach twice what is live, and an install has two copies of the data live. dataBytes must not wait.
func Govern(ctx context.Context, machineBytes int64, dataBytes func() int64) {
	tuneCollector(ctx, machineBytes)
	go releaseMemory(ctx, dataBytes)
}

// tuneCollector leaves the limit to GOMEMLIMIT, and the pace to either variable.
func tuneCollector(ctx context.Context, machineBytes int64) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetMemoryLimit(machineBytes / 4 * 3)
	if os.Getenv("GOGC") == "" {
		paceCollector(ctx)
	}
}

// paceCollector runs again after each collection, which finds the object that it leaves unreachable.
func paceCollector(ctx context.Context) {
	if ctx.Err() == nil {
		debug.SetGCPercent(garbagePercent(readMemoryUse()))
		runtime.AddCleanup(new([32]byte), paceCollector, ctx)
	}
}

func releaseMemory(ctx context.Context, dataBytes func() int64) {
	var rule releaseRule
	for ctx.Err() == nil {
		pause.For(ctx, releaseInterval)
		use := readMemoryUse()
		use.data = dataBytes()
		if rule.due(use) {
			debug.FreeOSMemory()
		}
	}
}

// garbagePercent gives the collector headroom in step with its work. Lists hold no pointers, so
// collecting often is cheap and keeps their heap tight; leases, members and keys are not like that.
func garbagePercent(use memoryUse) int {
	live := max(use.live, minHeapBytes)
	return int(min(max(400*use.scanned/live, minGarbagePercent), 100) + 100*extraGarbageBytes/live)
}

// memoryUse is in bytes. allocated only ever grows. live counts stacks too, as the collector does.
type memoryUse struct{ allocated, heap, live, scanned, data int64 }

func readMemoryUse() memoryUse {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return memoryUse{allocated: int64(samples[0].Value.Uint64()), heap: int64(samples[1].Value.Uint64() + samples[2].Value.Uint64()),
		live: int64(samples[3].Value.Uint64() + samples[5].Value.Uint64()), scanned: int64(samples[4].Value.Uint64())}
}

// releaseRule says when to hand memory back. Only allocating starts the collector,
// so a node that falls quiet after a drain or a flood would keep its peak for minutes.
type releaseRule struct {
	previous, released memoryUse
	// rounds counts the quiet intervals since the first release, that one included.
	rounds uint
}

func (r *releaseRule) due(now memoryUse) bool {
	quiet := now.allocated-r.previous.allocated < quietBytes
	r.previous, r.released.data = now, max(r.released.data, now.data)
	changed := now.allocated-r.released.allocated+r.released.data-now.data > max(spareBytes, now.data/2)
	switch {
	case !quiet:
		return false
	case changed:
		r.released, r.rounds = now, 1
	case r.rounds > 0:
		r.rounds++
	}
	// A snapshot under way may still hold what was deleted, so try again at doubling intervals.
	return bits.OnesCount(r.rounds) == 1 && now.heap >= 2*now.data+spareBytes
}
