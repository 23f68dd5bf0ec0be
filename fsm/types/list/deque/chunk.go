package deque

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
)

const (
	// chunkBytes is how far pushes fill a chunk.
	chunkBytes = 8 << 10
	// maxChunkBytes is how far edits in the middle may stretch one. It must fit an offset.
	maxChunkBytes = 2 * chunkBytes
	// A value of largeBytes or more has a chunk to itself, whose memory is written only once.
	largeBytes = chunkBytes / 2
)

// offset is where a record starts. Offsets wrap around and only their differences
// count, so none changes when the records move in memory or an end is removed.
type offset uint16

// mark is the tag of the record at start. In a sealed chunk, start is the slot.
type mark struct {
	start offset
	tag   uint64
}

// chunk is a run of elements. An element's slot is its index in the chunk.
type chunk struct {
	// records has each value after its length as a varint, which is also how snapshots store it.
	records window[byte]
	starts  window[offset]
	// sealed, if set, stands in for those two. Such a chunk counts as shared.
	sealed *sealed
	// marks are in the order of their records.
	marks []mark
	// position less that of the first chunk is the index of slot 0 in the deque.
	position int
	payload  int32
	// shared memory is never written. A shared chunk can still lose elements at its ends.
	shared bool
}

func isLarge(value []byte) bool { return len(value) >= largeBytes }

func recordBytes(value []byte) int { return (bits.Len(uint(len(value))|1)+6)/7 + len(value) }

func chunkOf(value []byte, tag uint64) (c chunk) {
	c.insert(0, value, tag)
	c.shared = isLarge(value)
	return c
}

func (c *chunk) len() int {
	if c.sealed != nil {
		return c.sealed.count
	}
	return c.starts.len()
}

// bytes is the chunk's part of Deque.Bytes.
func (c *chunk) bytes() int64 { return int64(c.payload) + ElementCost*int64(c.len()) }

func (c *chunk) sealedBytes() int64 {
	if c.sealed == nil {
		return 0
	}
	return c.bytes()
}

// edge is the slot past which a push at end goes.
func (c *chunk) edge(end End) int {
	if end == Left {
		return 0
	}
	return c.len()
}

// byteAt is where a slot's record is, or would be, in records.
func (c *chunk) byteAt(slot int) int {
	if starts := c.starts.items(); slot < len(starts) {
		return int(starts[slot] - starts[0])
	}
	return c.records.len()
}

// reader gives a chunk's values, and reads its block only once.
type reader struct {
	*chunk
	block opened
}

func (c *chunk) reader() reader {
	if c.sealed != nil {
		return reader{c, c.sealed.open()}
	}
	return reader{chunk: c}
}

func (r *reader) read(slot int) []byte {
	if r.sealed != nil {
		return r.block.value(slot)
	}
	return r.value(slot)
}

// value is for a chunk in memory.
func (c *chunk) value(slot int) []byte {
	from, to := c.byteAt(slot), c.byteAt(slot+1)
	record := c.records.items()[from:to:to]
	header := 1
	for record[header-1] >= 0x80 {
		header++
	}
	return record[header:]
}

// marksBefore counts the marks of the slots before one.
func (c *chunk) marksBefore(slot int) int {
	if len(c.marks) == 0 {
		return 0
	}
	origin, limit := offset(0), slot
	if c.sealed == nil {
		origin, limit = c.starts.items()[0], c.byteAt(slot)
	}
	return sort.Search(len(c.marks), func(i int) bool { return int(c.marks[i].start-origin) >= limit })
}

func (c *chunk) tag(slot int) uint64 {
	if i := c.marksBefore(slot); i < c.marksBefore(slot+1) {
		return c.marks[i].tag
	}
	return 0
}

func (c *chunk) slotOf(m mark) int {
	if c.sealed != nil {
		return int(m.start)
	}
	starts := c.starts.items()
	return sort.Search(len(starts), func(i int) bool { return starts[i]-starts[0] >= m.start-starts[0] })
}

// accepts reports whether value may join the chunk without taking it past limit bytes.
func (c *chunk) accepts(value []byte, limit int) bool {
	return c.sealed == nil && !isLarge(value) && !c.holdsLarge() && c.records.len()+recordBytes(value) <= limit
}

func (c *chunk) holdsLarge() bool { return c.len() == 1 && c.payload >= largeBytes }

// reallocate moves the chunk to memory of its own, with no room to spare.
func (c *chunk) reallocate() {
	c.records, c.starts, c.marks = windowOf(c.records.items()), windowOf(c.starts.items()), slices.Clone(c.marks)
	c.shared = false
}

func (c *chunk) insert(slot int, value []byte, tag uint64) {
	if c.shared {
		c.reallocate()
	}
	at, size, marked := c.byteAt(slot), recordBytes(value), c.marksBefore(slot)
	var start offset
	switch {
	case c.len() == 0:
	case slot == 0:
		start = c.starts.items()[0] - offset(size)
	default:
		start = c.starts.items()[0] + offset(at)
		c.shift(slot, marked, offset(size))
	}
	record := c.records.open(at, size)
	copy(record[binary.PutUvarint(record, uint64(len(value))):], value)
	c.starts.open(slot, 1)[0] = start
	c.payload += int32(len(value))
	if tag != 0 {
		c.marks = slices.Insert(c.marks, marked, mark{start, tag})
	}
}

// remove takes out the slots from one up to another.
func (c *chunk) remove(from, to int) {
	inside := from > 0 && to < c.len()
	if inside && c.shared {
		c.reallocate()
	}
	for slot := from; slot < to; slot++ {
		c.payload -= int32(len(c.value(slot)))
	}
	at, firstMark, endMark := c.byteAt(from), c.marksBefore(from), c.marksBefore(to)
	size := c.byteAt(to) - at
	switch {
	case inside:
		c.shift(to, endMark, -offset(size))
		c.marks = slices.Delete(c.marks, firstMark, endMark)
	case from == 0:
		c.marks = c.marks[endMark:]
	default:
		c.marks = c.marks[:firstMark]
	}
	c.records.close(at, size)
	c.starts.close(from, to-from)
}

// shift moves the offsets from a slot on, and from the first mark at or after it.
func (c *chunk) shift(slot, firstMark int, by offset) {
	for i, starts := slot, c.starts.items(); i < len(starts); i++ {
		starts[i] += by
	}
	for i := firstMark; i < len(c.marks); i++ {
		c.marks[i].start += by
	}
}

// removeSlots takes out slots, given in rising order, in one pass.
func (c *chunk) removeSlots(slots []int) {
	if c.sealed != nil {
		*c = c.sealedWithout(slots)
		return
	}
	if first, last := slots[0], slots[len(slots)-1]; last-first < len(slots) {
		c.remove(first, last+1)
		return
	}
	kept := chunk{position: c.position}
	kept.records = emptyWindow(make([]byte, c.records.len()), Right)
	kept.starts = emptyWindow(make([]offset, c.len()-len(slots)), Right)
	for slot := range c.len() {
		if len(slots) > 0 && slots[0] == slot {
			slots = slots[1:]
		} else {
			kept.insert(kept.len(), c.value(slot), c.tag(slot))
		}
	}
	*c = kept
}

// cut moves the slots from one on to a new chunk.
func (c *chunk) cut(slot int) chunk {
	rest := *c
	rest.remove(0, slot)
	rest.position += slot
	rest.reallocate()
	c.remove(slot, c.len())
	c.reallocate()
	return rest
}
