package stream

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
)

// body is an entry's fields and values: their number, and then each with its length. It never changes.
type body []byte

func varintBytes(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func bodyBytes(texts [][]byte) int {
	size := varintBytes(len(texts))
	for _, text := range texts {
		size += varintBytes(len(text)) + len(text)
	}
	return size
}

// fill writes texts into a body of their size.
func (b body) fill(texts [][]byte) {
	b = binary.AppendUvarint(b[:0], uint64(len(texts)))
	for _, text := range texts {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
}

// count is the number of fields and values together.
func (b body) count() int {
	n, _ := binary.Uvarint(b)
	return int(n)
}

// texts yields the fields and values in turn.
func (b body) texts(yield func([]byte) bool) {
	_, at := binary.Uvarint(b)
	for at < len(b) {
		length, width := binary.Uvarint(b[at:])
		start := at + width
		if at = start + int(length); !yield(b[start:at]) {
			return
		}
	}
}

// isSound reports whether fill could have written the body.
func (b body) isSound() bool {
	count, at := binary.Uvarint(b)
	if at <= 0 || count == 0 || count%2 != 0 {
		return false
	}
	for ; count > 0; count-- {
		length, width := binary.Uvarint(b[at:])
		if at += width; width <= 0 || length > uint64(len(b)-at) {
			return false
		}
		at += int(length)
	}
	return at == len(b)
}

// A chunk has at most so many entries and bytes, unless it is one larger entry.
const (
	chunkEntries = 128
	chunkBytes   = 8 << 10
	slotBytes    = 24
)

// owner marks what one stream may change in place. All else may be shared with a clone.
type owner struct{ _ byte }

// slot is an entry's place in its chunk's data.
type slot struct {
	id          entryID
	start, size uint32
}

// chunk is a run of entries in memory. Its arrays hold no pointers, so the garbage collector does not scan them.
type chunk struct {
	owner *owner
	slots []slot
	// data is only ever appended to, so an undo log can point into it.
	data []byte
	// live is the size of the bodies, and dead what removed entries still take up.
	live, dead int
}

// pack returns a chunk with copies of some of c's entries.
func (c *chunk) pack(slots []slot, owner *owner) *chunk {
	packed := &chunk{owner: owner, slots: slices.Clone(slots)}
	for _, s := range slots {
		packed.live += int(s.size)
	}
	packed.data = make([]byte, 0, packed.live)
	for i, s := range slots {
		packed.slots[i].start = uint32(len(packed.data))
		packed.data = append(packed.data, c.body(s)...)
	}
	return packed
}

func (c *chunk) body(s slot) body { return c.data[s.start : s.start+s.size : s.start+s.size] }

// countBefore is the number of entries with lower ids.
func (c *chunk) countBefore(id entryID) int {
	return sort.Search(len(c.slots), func(i int) bool { return !c.slots[i].id.before(id) })
}

// countUpTo is the number of entries with ids that are no higher.
func (c *chunk) countUpTo(id entryID) int {
	return sort.Search(len(c.slots), func(i int) bool { return id.before(c.slots[i].id) })
}

func (c *chunk) hasRoom(size int) bool {
	return len(c.slots) < chunkEntries && c.live+size <= chunkBytes
}

// insert adds an entry at an index, and returns its body for the caller to fill.
func (c *chunk) insert(at int, id entryID, size int) body {
	s := slot{id, uint32(len(c.data)), uint32(size)}
	c.data = slices.Grow(c.data, size)[:len(c.data)+size]
	c.slots = slices.Insert(c.slots, at, s)
	c.live += size
	return c.body(s)
}

// remove takes out count entries from an index on, but not all.
func (c *chunk) remove(at, count int) {
	for _, s := range c.slots[at : at+count] {
		c.live, c.dead = c.live-int(s.size), c.dead+int(s.size)+slotBytes
	}
	if at == 0 {
		c.slots = c.slots[count:]
	} else {
		c.slots = slices.Delete(c.slots, at, at+count)
	}
	const slackBytes = 256
	if c.dead > c.live+len(c.slots)*slotBytes+slackBytes {
		*c = *c.pack(c.slots, c.owner)
	}
}
