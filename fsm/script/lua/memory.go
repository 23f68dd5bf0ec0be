package lua

import "math/bits"

// Memory is counted, never measured, since Go's collector runs at other times on every node. The count grows with
// each allocation. When it reaches the limit, a recount sets it back to what the script can still reach.
//
// A recount may come at any allocation, and cannot see Go's variables. So what a native function allocates counts until
// it returns, and code that keeps any other value while a script runs must Hold it.

// Allocate counts memory before it is allocated.
func (t *Thread) Allocate(bytes int) {
	if bytes > t.room() {
		t.makeRoom(bytes)
	}
	t.fetched += bytes
	if t.bytes += bytes; t.inNative {
		t.pinned += bytes
	}
	t.Spend(bytes >> bits.TrailingZeros(uint(t.rules.AllocatedBytes)))
}

func (t *Thread) room() int { return t.limits.Bytes - t.bytes - t.goStackBytes() }

func (t *Thread) makeRoom(bytes int) {
	if bytes > t.room() {
		if t.recountMemory(); bytes > t.room() {
			t.Halt(MemoryLimit)
		}
	}
}

// reserve makes sure of room for copies that are garbage before anything else is allocated.
func (t *Thread) reserve(bytes int) {
	if t.rules.FreesGarbage {
		t.makeRoom(bytes)
	}
}

// Room is the most bytes that may be allocated and then copied into strings, for work that cannot ask as it goes.
func (t *Thread) Room() int {
	if !t.rules.FreesGarbage {
		return t.room()
	}
	// A recount is worth its cost if room is short and enough may have turned into garbage.
	if t.room() < t.limits.Bytes/2 && t.bytes-t.counted > t.limits.Bytes/8 {
		t.recountMemory()
	}
	return max(t.room()/2, 1)
}

// Hold has values count as reachable until the current call ends.
func (t *Thread) Hold(values ...Value) { t.held = appendEach(t.held, values) }

// release ends the holds made since there were count.
func (t *Thread) release(count int) { t.held = t.held[:count] }
