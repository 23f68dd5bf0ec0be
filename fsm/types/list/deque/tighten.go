package deque

import "unsafe"

const (
	// In a deque of looseBytes, unused memory at the ends is no large share.
	looseBytes = 4 * chunkBytes
	// Pushes fill chunks better than this on average, whatever the sizes of the elements.
	sparseChunkBytes = 1 << 10
)

// Overhead is the memory that the deque takes beside Bytes: its own and a chunk's fields, tags, and room to grow.
func (d *Deque) Overhead() int64 {
	const fieldBytes, tagBytes = 160, 24
	overhead := fieldBytes + tagBytes*int64(d.tagged)
	if d.length > 1 {
		overhead += min(d.Bytes()/2, chunkBytes)
	}
	return overhead
}

// Tighten gives back memory that Overhead does not cover. What the next pushes make room for stays within that.
// A busy deque keeps the room at its ends.
func (d *Deque) Tighten(busy bool) {
	if d.sealedBytes > 0 || d.length == 0 {
		return
	}
	if int64(d.chunks.len()) > 2+d.Bytes()/sparseChunkBytes {
		d.repack()
	}
	allowed := 64 + d.Bytes()/4
	if d.length > 1 {
		allowed += d.Bytes()
	}
	if busy || d.Bytes() >= looseBytes || d.unusedBytes() <= allowed {
		return
	}
	d.spareRecords, d.spareStarts, d.chunks = nil, nil, windowOf(d.chunks.items())
	for i := range d.chunks.len() {
		if c := d.chunk(i); !c.holdsLarge() {
			c.reallocate()
		}
	}
}

func (d *Deque) unusedBytes() int64 {
	unused := (cap(d.chunks.buffer) - d.chunks.len()) * int(unsafe.Sizeof(chunk{}))
	if d.spareRecords != nil {
		unused += chunkBytes
	}
	for i := range d.chunks.len() {
		c := d.chunk(i)
		unused += c.unusedBytes() + 2*(cap(c.starts.buffer)-c.len())
	}
	return int64(unused)
}

// repack joins chunks that edits in the middle have left nearly empty.
func (d *Deque) repack() {
	var packed Deque
	for i := range d.chunks.len() {
		c := d.chunk(i)
		for slot := range c.len() {
			packed.Push(Right, c.value(slot), c.tag(slot))
		}
	}
	for i := range packed.chunks.len() {
		packed.chunk(i).position += d.chunk(0).position
	}
	d.chunks = packed.chunks
}
