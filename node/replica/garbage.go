package replica

import (
	"sync"
	"time"
)

const (
	// Unused blocks are worth a snapshot once they are this share of the resident state, which is what a snapshot
	// writes, and either minGarbageBytes or half of all blocks.
	garbageShare    = 8
	minGarbageBytes = 1 << 20

	// Such a snapshot waits so many times as long as the last one took, within bounds.
	garbageRestFactor = 10
	minGarbageRest    = 5 * time.Second
	maxGarbageRest    = 30 * time.Second
)

// footprint is how large the state is at one moment.
type footprint struct {
	residentBytes, backlogBytes int64
	// sealedBytes is the size of all blocks made so far.
	sealedBytes int64
}

// blockGarbage estimates the blocks that only the last snapshot keeps on disk. A drain, a DEL or
// an edit in the middle of a list can leave gigabytes of them with hardly any growth of the log.
type blockGarbage struct {
	mu sync.Mutex
	// frozen is the state's footprint as of the last snapshot.
	frozen footprint
}

func (g *blockGarbage) reset(now footprint) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.frozen = now
}

// since returns what has been sealed, and by how much that exceeds the growth of the state.
func (g *blockGarbage) since(now footprint) (sealedBytes, garbageBytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	sealedBytes = now.sealedBytes - g.frozen.sealedBytes
	return sealedBytes, sealedBytes - (now.residentBytes - g.frozen.residentBytes) - (now.backlogBytes - g.frozen.backlogBytes)
}

// pressing reports whether garbage takes up new room, and as much as the log may.
func (g *blockGarbage) pressing(now footprint, growthBytes int64) bool {
	sealedBytes, garbageBytes := g.since(now)
	return min(sealedBytes, garbageBytes) >= growthBytes
}

// worthwhile takes the size of the blocks that the last snapshot names.
func (g *blockGarbage) worthwhile(now footprint, keptBytes int64) bool {
	sealedBytes, garbageBytes := g.since(now)
	storedBytes := keptBytes + sealedBytes
	return storedBytes > 0 && min(garbageBytes, storedBytes) >= max(now.residentBytes/garbageShare, min(minGarbageBytes, storedBytes/2))
}

func garbageRest(took time.Duration) time.Duration {
	return min(max(garbageRestFactor*took, minGarbageRest), maxGarbageRest)
}
