// Package deque stores a list of byte strings in packed chunks that copies can share.
// Those in the middle of a long list can be sealed into blocks, which shows in no result.
//
// An element may carry a tag, a number other than 0 that every removal gives back. Values going
// in are copied, and must not be the deque's own memory (see Keep). Values coming out are its own
// memory: read-only, and valid until the next change. An index must be in range.
package deque

import (
	"bytes"
	"iter"
	"slices"
	"sort"

	"raftlist/fsm/block"
)

// End is a side of a deque. Index 0 is at the left.
type End uint8

// The ends.
const (
	Left End = iota
	Right
)

// step leads away from the end.
func (e End) step() int { return 1 - 2*int(e) }

// Index is that of the item with depth others between it and the end, among length items.
func (e End) Index(depth, length int) int {
	if e == Left {
		return depth
	}
	return length - 1 - depth
}

// ElementCost is what Bytes charges for an element beside its value.
const ElementCost = 8

// Deque is a list. The zero value is empty.
type Deque struct {
	// chunks are never empty.
	chunks  window[chunk]
	length  int
	tagged  int
	payload int64
	// sealedBytes is the sealed chunks' part of Bytes.
	sealedBytes int64
	// borrows says that chunks may lie in the memory of a block.
	borrows bool
	// The memory of the last chunk to run empty serves for the next, so a flowing queue allocates nothing.
	spareRecords *[chunkBytes]byte
	spareStarts  []offset
	recording
}

// Len is the number of elements.
func (d *Deque) Len() int { return d.length }

// Tagged is the number of elements with a tag. Tags stay in memory.
func (d *Deque) Tagged() int { return d.tagged }

// Bytes is the size of the values plus a fixed cost for each.
func (d *Deque) Bytes() int64 { return d.payload + ElementCost*int64(d.length) }

// Clone returns a copy that shares each chunk until it has to write there. It only
// reads d, which others may go on reading but nobody may change from now on.
func (d *Deque) Clone() *Deque {
	clone := &Deque{chunks: windowOf(d.chunks.items()), length: d.length, tagged: d.tagged, payload: d.payload, sealedBytes: d.sealedBytes, borrows: d.borrows}
	for i := range clone.chunks.len() {
		clone.chunk(i).shared = true
	}
	return clone
}

// Keep makes a value that came out of a deque valid for ever.
func Keep(value []byte) []byte {
	if needsNoCopy(value) {
		return value
	}
	return bytes.Clone(value)
}

// needsNoCopy holds for a value whose memory never changes, and that is most of any block that it lies in.
func needsNoCopy(value []byte) bool { return len(value) >= block.MaxBytes/2 }

// At returns the element at an index.
func (d *Deque) At(index int) (value []byte, tag uint64) {
	i, slot := d.locate(index)
	r := d.chunk(i).reader()
	return r.read(slot), r.tag(slot)
}

// Tag is At without the value, so it reads no block.
func (d *Deque) Tag(index int) uint64 {
	i, slot := d.locate(index)
	return d.chunk(i).tag(slot)
}

// ValueBytes is the size of count values from an index on. It reads at most two blocks.
func (d *Deque) ValueBytes(index, count int) (bytes int64) {
	if count == 0 {
		return 0
	}
	for i, slot := d.locate(index); count > 0; i, slot = i+1, 0 {
		c := d.chunk(i)
		n := min(count, c.len()-slot)
		if count -= n; n == c.len() {
			bytes += int64(c.payload)
			continue
		}
		for r := c.reader(); n > 0; n-- {
			bytes += int64(len(r.read(slot + n - 1)))
		}
	}
	return bytes
}

// Walk yields up to count values and their indexes, moving away from an end after passing over skip elements there.
func (d *Deque) Walk(from End, skip, count int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		left := min(count, d.length-skip)
		if left <= 0 {
			return
		}
		index, step := from.Index(skip, d.length), from.step()
		i, slot := d.locate(index)
		for r := d.chunk(i).reader(); left > 0; index, slot, left = index+step, slot+step, left-1 {
			if slot < 0 || slot == r.len() {
				if i += step; d.chunk(i).sealed != nil && left > d.chunk(i).len() {
					d.readAhead(from, i+step)
				}
				r = d.chunk(i).reader()
				slot = from.Index(0, r.len())
			}
			if !yield(index, r.read(slot)) {
				return
			}
		}
	}
}

// FindTag returns the index of an element with a tag. It works inwards from
// both ends, where the oldest and newest are, and reads no values.
func (d *Deque) FindTag(tag uint64) (index int, found bool) {
	for n := range d.chunks.len() {
		c := d.chunk(End(n%2).Index(n/2, d.chunks.len()))
		if i := slices.IndexFunc(c.marks, func(m mark) bool { return m.tag == tag }); i >= 0 {
			return d.indexOf(c, c.slotOf(c.marks[i])), true
		}
	}
	return 0, false
}

// Tags yields the index and tag of each tagged element, from the left.
func (d *Deque) Tags() iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for i := range d.chunks.len() {
			c := d.chunk(i)
			for _, m := range c.marks {
				if !yield(d.indexOf(c, c.slotOf(m)), m.tag) {
					return
				}
			}
		}
	}
}

func (d *Deque) chunk(i int) *chunk { return &d.chunks.items()[i] }

func (d *Deque) indexOf(c *chunk, slot int) int { return c.position - d.chunk(0).position + slot }

// locate returns the chunk and slot of an index.
func (d *Deque) locate(index int) (i, slot int) {
	chunks := d.chunks.items()
	position := chunks[0].position + index
	if last := len(chunks) - 1; position >= chunks[last].position {
		i = last
	} else if index >= chunks[0].len() {
		i = sort.Search(last, func(i int) bool { return chunks[i+1].position > position })
	}
	return i, position - chunks[i].position
}
