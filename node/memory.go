package node

import (
	"context"
	"math/bits"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"raftlist/fsm"
	"raftlist/transport/resp"
)

const (
	releaseInterval = 2 * time.Second
	// A node is quiet if it allocates less than quietBytes in a releaseInterval.
	quietBytes = 16 << 20
	// spareBytes are not worth a collection.
	spareBytes = 64 << 20
)

// governMemory keeps the process within the machine's memory until ctx ends. Left alone, the collector
// lets the heap reach twice what is live, and an install has two copies of the data live.
func governMemory(ctx context.Context, server *resp.Server, r *replica) {
	memory := r.outbox.Profile().MemoryBytes
	server.LimitBuffers(int(min(max(memory/32, 32<<20), resp.DefaultBufferBytes)))
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memory / 4 * 3)
	}
	go releaseMemory(ctx, r)
}

func releaseMemory(ctx context.Context, r *replica) {
	var rule releaseRule
	for ctx.Err() == nil {
		pause(ctx, releaseInterval)
		use := readMemoryUse()
		r.read(func(m *fsm.Machine) { use.data = m.UsedBytes() })
		if rule.due(use) {
			debug.FreeOSMemory()
		}
	}
}

// memoryUse is in bytes. allocated only ever grows.
type memoryUse struct{ allocated, heap, data int64 }

func readMemoryUse() memoryUse {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(samples)
	return memoryUse{allocated: int64(samples[0].Value.Uint64()), heap: int64(samples[1].Value.Uint64() + samples[2].Value.Uint64())}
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
