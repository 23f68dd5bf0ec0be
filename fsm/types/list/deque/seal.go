package deque

import (
	"slices"

	"raftlist/fsm/block"
)

const (
	// Sealing starts at so many blocks' worth in memory, and leaves up to a block and a quarter at each end.
	// So there is room to thaw one block and edit it many times before it is sealed again.
	residentBlocks = 4
	// A consumer has up to mostAhead blocks read ahead, one for each aheadShareBytes. Short lists may be many, and they share one cache.
	mostAhead       = 12
	aheadShareBytes = 32 << 20
)

// Seal moves the middle of the deque into blocks of up to so many bytes, or of one element.
func (d *Deque) Seal(store block.Store, blockBytes int) {
	s := sealer{d, store, int64(min(blockBytes, block.MaxBytes))}
	if d.residentBytes() <= residentBlocks*s.blockBytes || block.CanWait(store, d.residentBytes()) {
		return
	}
	if d.sealedBytes == 0 {
		first, kept := 0, d.chunk(0).bytes()
		for ; kept <= s.blockBytes; kept += d.chunk(first).bytes() {
			first++
		}
		s.sealOutwards(Right, d.chunks.len()-first)
		return
	}
	var outerBytes int64
	for _, end := range []End{Left, Right} {
		count := 0
		for d.chunk(end.Index(count, d.chunks.len())).sealed == nil {
			count++
		}
		outerBytes += s.sealOutwards(end, count)
	}
	if d.Bytes() > d.sealedBytes+outerBytes {
		s.sealInside()
	}
}

func (d *Deque) residentBytes() int64 { return d.Bytes() - d.sealedBytes }

// Blocks yields the deque's blocks.
func (d *Deque) Blocks(yield func(block.Ref) bool) {
	if d.sealedBytes == 0 {
		return
	}
	for i := range d.chunks.len() {
		if s := d.chunk(i).sealed; s != nil && !yield(s.Ref) {
			return
		}
	}
}

type sealer struct {
	*Deque
	store      block.Store
	blockBytes int64
}

// sealOutwards seals so many chunks at an end, the innermost first, and returns the bytes that it leaves.
func (s sealer) sealOutwards(end End, count int) (leftBytes int64) {
	from := int(end) * (s.chunks.len() - count)
	run := s.chunks.items()[from : from+count]
	for i := range run {
		leftBytes += run[i].bytes()
	}
	var made []chunk
	taken := 0
	for leftBytes > s.blockBytes+s.blockBytes/4 && !block.CanWait(s.store, s.residentBytes()) {
		inner := Left + Right - end
		n, bytes := 1, run[inner.Index(taken, count)].bytes()
		for ; taken+n < count && bytes+run[inner.Index(taken+n, count)].bytes() <= s.blockBytes; n++ {
			bytes += run[inner.Index(taken+n, count)].bytes()
		}
		first := min(inner.Index(taken, count), inner.Index(taken+n-1, count))
		made = append(made, s.join(run[first:first+n]))
		taken, leftBytes = taken+n, leftBytes-bytes
	}
	if end == Left {
		slices.Reverse(made)
		from = count - taken
	}
	s.splice(from, taken, made)
	return leftBytes
}

// sealInside seals what edits have thawed between blocks. Short blocks beside that join it, so edits leave no trail of them.
func (s sealer) sealInside() {
	chunks := s.chunks.items()
	isSealed := func(c chunk) bool { return c.sealed != nil }
	first, limit := slices.IndexFunc(chunks, isSealed), len(chunks)
	for chunks[limit-1].sealed == nil {
		limit--
	}
	kept := first
	for next := first; next < limit; kept++ {
		from, bytes := next, chunks[next].bytes()
		if next++; chunks[from].sealed != nil && (next == limit || chunks[next].sealed != nil) {
			chunks[kept] = chunks[from]
			continue
		}
		for ; next < limit && bytes+chunks[next].bytes() <= s.blockBytes; next++ {
			bytes += chunks[next].bytes()
		}
		chunks[kept] = s.join(chunks[from:next])
	}
	s.dropChunks(kept, limit-kept)
}

// join returns one sealed chunk for some, which it empties.
func (s sealer) join(chunks []chunk) chunk {
	if len(chunks) == 1 && chunks[0].sealed != nil {
		return chunks[0]
	}
	var b blockBuilder
	for i := range chunks {
		b.addChunk(&chunks[i])
		s.sealedBytes -= chunks[i].sealedBytes()
	}
	joined := b.finish(s.store, chunks[0].position)
	s.sealedBytes += joined.bytes()
	clear(chunks)
	return joined
}

// splice puts some chunks in the place of count from an index on.
func (d *Deque) splice(i, count int, chunks []chunk) {
	if more := len(chunks) - count; more > 0 {
		d.chunks.open(i, more)
	} else if more < 0 {
		d.dropChunks(i, -more)
	}
	copy(d.chunks.items()[i:], chunks)
}

// thaw brings a chunk into memory if it is sealed, as one chunk or several. Those borrow the block's memory.
func (d *Deque) thaw(i int) {
	c := *d.chunk(i)
	if c.sealed == nil {
		return
	}
	records, starts := c.allRecords(), make([]offset, c.len())
	chunks := make([]chunk, 0, len(records)/chunkBytes+2)
	for slot := 0; len(records) > 0; {
		next, first, size := chunk{position: c.position + slot, shared: true}, slot, 0
		for full := false; !full && size < len(records); slot++ {
			value, rest := nextRecord(records[size:])
			if end := len(records) - len(rest); size > 0 && (isLarge(value) || end > chunkBytes) {
				break
			}
			if tag := takeTag(&c.marks, slot); tag != 0 {
				next.marks = append(next.marks, mark{offset(size), tag})
			}
			starts[slot], next.payload = offset(size), next.payload+int32(len(value))
			size, full = len(records)-len(rest), isLarge(value)
		}
		next.records.buffer, next.starts.buffer = records[:size:size], starts[first:slot:slot]
		chunks, records = append(chunks, next), records[size:]
	}
	d.sealedBytes, d.borrows = d.sealedBytes-c.bytes(), true
	d.splice(i, 1, chunks)
}

// stopBorrowing keeps a list that is charged for less than a block from holding one.
func (d *Deque) stopBorrowing() {
	d.borrows = false
	for i := range d.chunks.len() {
		if c := d.chunk(i); c.sealed == nil && c.shared {
			c.reallocate()
			c.shared = c.holdsLarge()
		}
	}
}

// thawElement brings the element at an index into memory.
func (d *Deque) thawElement(index int) {
	if d.sealedBytes > 0 {
		i, _ := d.locate(index)
		d.thaw(i)
	}
}

// thawAcross makes sure that no block reaches across the place that has depth elements between it and an end.
func (d *Deque) thawAcross(end End, depth int) {
	if index := end.Index(depth, d.length+1); d.sealedBytes > 0 && index < d.length {
		if i, slot := d.locate(index); slot > 0 {
			d.thaw(i)
		}
	}
}

// readAhead expects the blocks that come next on the way from an end, starting at a chunk.
func (d *Deque) readAhead(from End, i int) {
	for ahead := min(1+d.sealedBytes/aheadShareBytes, mostAhead); ahead > 0 && i >= 0 && i < d.chunks.len(); i += from.step() {
		if c := d.chunk(i); c.sealed != nil {
			c.sealed.Expect()
			ahead -= 1 + c.bytes()/(4*block.MaxBytes)
		}
	}
}
