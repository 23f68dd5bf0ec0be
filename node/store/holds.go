package store

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"raftlist/fsm/block"
)

// everything is the bound of a hold that spares all blocks, those yet to be written too.
const everything = math.MaxUint64

// holds knows which blocks may still be read. The others can be swept.
//
// The live machine has only blocks that its last snapshot names, or that were written after that was frozen.
// Every later state of it has no others, so an answer of unused stays right for ever.
type holds struct {
	mu sync.Mutex
	// named is the table of the kept snapshot.
	named      []block.Ref
	namedBytes int64
	// liveFrom is the first ID that the live machine may have without its being named.
	liveFrom uint64
	// bounds has, for each hold, the ID below which it spares all blocks.
	bounds []uint64
	// installed is set from when another node's snapshot is kept until the machine has been
	// made from it. The old machine goes on meanwhile, with blocks that nothing names.
	installed bool
}

// hold spares all blocks below an ID.
func (h *holds) hold(bound uint64) (release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bounds = append(h.bounds, bound)
	return sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		i := slices.Index(h.bounds, bound)
		h.bounds = slices.Delete(h.bounds, i, i+1)
	})
}

// keepLocal takes the table of a durable snapshot of the live machine, and the ID that was next when that was frozen.
func (h *holds) keepLocal(table []block.Ref, nextID uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.name(table)
	h.liveFrom = nextID
}

// keepInstalled takes the table of a durable snapshot that the live machine has yet to be made from.
func (h *holds) keepInstalled(table []block.Ref) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.name(table)
	h.installed = true
}

func (h *holds) name(table []block.Ref) { h.named, h.namedBytes = table, bytesOf(table) }

// restored says that the old machine is gone, and gives the ID that was next before the new one was made.
func (h *holds) restored(nextID uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.liveFrom, h.installed = nextID, false
}

// unused returns a test for blocks that will never be read again, or nil if there can be none.
func (h *holds) unused() func(id uint64) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	from, to, named := slices.Max(append([]uint64{0}, h.bounds...)), h.liveFrom, h.named
	if h.installed || from >= to {
		return nil
	}
	return func(id uint64) bool { return from <= id && id < to && !names(named, id) }
}

func (h *holds) keptBytes() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.namedBytes
}

func names(table []block.Ref, id uint64) bool {
	_, found := slices.BinarySearchFunc(table, id, func(ref block.Ref, id uint64) int { return cmp.Compare(ref.ID, id) })
	return found
}

func bytesOf(table []block.Ref) (bytes int64) {
	for _, ref := range table {
		bytes += int64(ref.Bytes)
	}
	return bytes
}
