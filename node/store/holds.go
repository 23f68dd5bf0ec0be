package store

import (
	"math"
	"slices"
	"sync"

	"raftlist/fsm/block"
)

// onwards ends a reach that has the blocks yet to be written.
const onwards = math.MaxUint64

// reach is the blocks that somebody may read: those of a table, and those with IDs from one up to another.
type reach struct {
	table    []block.Ref
	from, to uint64
}

// has must be asked by rising ID. It walks the table once, since a sweep asks about millions while writes wait.
func (r *reach) has(id uint64) bool {
	for len(r.table) > 0 && r.table[0].ID < id {
		r.table = r.table[1:]
	}
	return r.from <= id && id < r.to || len(r.table) > 0 && r.table[0].ID == id
}

// holds knows which blocks may still be read. The others can be swept.
//
// A block that is out of everyone's reach stays so, which lets a sweep go by an answer that has grown old.
type holds struct {
	mu sync.Mutex
	// kept is the table of the kept snapshot.
	kept      []block.Ref
	keptBytes int64
	// live is the live machine's: the table of its last snapshot, and all that was written after that was frozen.
	live reach
	// held has the reach of each backup, digest, transfer and install.
	held []*reach
}

// hold spares some blocks until release is called.
func (h *holds) hold(r reach) (release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.held = append(h.held, &r)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.held = slices.DeleteFunc(h.held, func(each *reach) bool { return each == &r })
	}
}

// liveBelow returns the live machine's reach up to an ID.
func (h *holds) liveBelow(id uint64) reach {
	h.mu.Lock()
	defer h.mu.Unlock()
	return reach{h.live.table, h.live.from, id}
}

// keep takes the table of a durable snapshot.
func (h *holds) keep(table []block.Ref) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept, h.keptBytes = table, bytesOf(table)
}

// follow says that the live machine has no blocks below an ID but those of the kept snapshot.
func (h *holds) follow(nextID uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.live = reach{h.kept, nextID, onwards}
}

// needed returns a test for the blocks that may be read again, to be asked by rising ID.
func (h *holds) needed() func(id uint64) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	reaches := []reach{h.live, {table: h.kept}}
	for _, r := range h.held {
		reaches = append(reaches, *r)
	}
	return func(id uint64) bool {
		for i := range reaches {
			if reaches[i].has(id) {
				return true
			}
		}
		return false
	}
}

func (h *holds) keptSize() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.keptBytes
}

func bytesOf(table []block.Ref) (bytes int64) {
	for _, ref := range table {
		bytes += int64(ref.Bytes)
	}
	return bytes
}
