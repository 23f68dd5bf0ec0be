package deque

import "raftlist/fsm/block"

const (
	// smallBytes of unused memory in a chunk are not worth giving back.
	smallBytes = 1 << 10
	// A list takes whole chunks of memory once it has roomyBytes, and gives back what is unused below tightBytes.
	roomyBytes = chunkBytes / 2
	tightBytes = roomyBytes - smallBytes
)

// Push adds an element at an end. A tag of 0 is none.
func (d *Deque) Push(end End, value []byte, tag uint64) {
	var c *chunk
	if d.length > 0 {
		c = d.chunk(end.Index(0, d.chunks.len()))
	}
	if c != nil && c.takesPush(end, value) {
		c.insert(c.edge(end), value, tag)
	} else {
		c = d.extend(end, c, value, tag)
	}
	if end == Left {
		c.position--
	}
	if d.log != nil {
		d.pushed[end]++
	}
	d.count(value, tag)
}

// count takes an element that was added.
func (d *Deque) count(value []byte, tag uint64) {
	d.length, d.tagged, d.payload = d.length+1, d.tagged+tagCount(tag), d.payload+int64(len(value))
	d.addedBytes += ElementCost + int64(len(value))
}

func tagCount(tag uint64) int { return int(min(tag, 1)) }

// takesPush refuses to move more than half a chunk for one push.
func (c *chunk) takesPush(end End, value []byte) bool {
	if !c.shared && c.records.room(end) >= recordBytes(value) {
		return c.accepts(value, chunkBytes)
	}
	return c.accepts(value, chunkBytes/2)
}

// extend starts a chunk beyond outer, which is nil in an empty deque.
func (d *Deque) extend(end End, outer *chunk, value []byte, tag uint64) *chunk {
	var c chunk
	if isLarge(value) || d.isSmall() {
		c = chunkOf(value, tag)
	} else {
		if d.spareRecords == nil {
			d.spareRecords, d.spareStarts = new([chunkBytes]byte), make([]offset, outer.starts.len()+outer.starts.len()/8)
		}
		c.records, c.starts = emptyWindow(d.spareRecords[:], end), emptyWindow(d.spareStarts, end)
		d.spareRecords, d.spareStarts = nil, nil
		c.insert(0, value, tag)
	}
	if outer != nil {
		c.position = outer.position + outer.edge(end)
		// Its unused memory is lost from now on, unless it is the only chunk and still open at the other end.
		if d.chunks.len() > 1 && !outer.shared && outer.unusedBytes() > min(smallBytes, outer.records.len()) {
			outer.reallocate()
		}
	}
	return d.addChunk(int(end)*d.chunks.len(), c)
}

// Pop removes the element at an end of a deque that is not empty.
func (d *Deque) Pop(end End) (value []byte, tag uint64) {
	value, _ = d.At(end.Index(0, d.length))
	d.Trim(end, 1, func(removed uint64) { tag = removed })
	return value, tag
}

// Trim removes count elements, at most Len, at an end, and reports their tags to untag.
func (d *Deque) Trim(end End, count int, untag func(tag uint64)) {
	wasSealed := d.sealedBytes
	if d.thawAcross(end, count); d.log != nil {
		d.noteTrim(end, count)
	}
	for count > 0 {
		i := end.Index(0, d.chunks.len())
		c := d.chunk(i)
		n := min(count, c.len())
		from := int(end) * (c.len() - n)
		for _, m := range c.marks[c.marksBefore(from):c.marksBefore(from+n)] {
			d.tagged--
			untag(m.tag)
		}
		count, d.length, d.payload = count-n, d.length-n, d.payload-int64(c.payload)
		if n == c.len() {
			d.sealedBytes -= c.sealedBytes()
			d.recycle(c)
			d.dropChunks(i, 1)
			continue
		}
		c.remove(from, from+n)
		d.payload += int64(c.payload)
		if end == Left {
			c.position += n
		}
	}
	if d.sealedBytes < wasSealed && d.sealedBytes > 0 {
		d.readAhead(end, end.Index(0, d.chunks.len()))
	}
	d.shrinkIfSmall()
}

// adopt adds a whole chunk at an end. It records nothing.
func (d *Deque) adopt(end End, c chunk) {
	if d.length > 0 {
		outer := d.chunk(end.Index(0, d.chunks.len()))
		c.position = outer.position + outer.edge(end) - c.len() + c.edge(end)
	}
	d.addChunk(int(end)*d.chunks.len(), c)
	d.tagged += len(c.marks)
	d.length, d.payload, d.sealedBytes = d.length+c.len(), d.payload+int64(c.payload), d.sealedBytes+c.sealedBytes()
}

func (d *Deque) recycle(c *chunk) {
	if !c.shared && cap(c.records.buffer) == chunkBytes {
		d.spareRecords, d.spareStarts = (*[chunkBytes]byte)(c.records.buffer[:chunkBytes]), c.starts.buffer
	}
}

func (d *Deque) isSmall() bool { return d.Bytes() < roomyBytes }

// shrinkIfSmall keeps a list that was once long from holding whole chunks for a few elements.
func (d *Deque) shrinkIfSmall() {
	if d.borrows && d.Bytes() < block.Allowance {
		d.stopBorrowing()
	}
	if d.length == 0 {
		*d = Deque{recording: d.recording}
	} else if d.Bytes() < tightBytes {
		d.spareRecords, d.spareStarts = nil, nil
		d.chunk(0).shrinkIfSparse()
		d.chunk(d.chunks.len() - 1).shrinkIfSparse()
	}
}

func (c *chunk) unusedBytes() int { return cap(c.records.buffer) - c.records.len() }

func (c *chunk) shrinkIfSparse() {
	if c.unusedBytes() > max(smallBytes, 3*c.records.len()) {
		c.reallocate()
	}
}

func (d *Deque) addChunk(i int, c chunk) *chunk {
	d.chunks.open(i, 1)[0] = c
	return d.chunk(i)
}

func (d *Deque) dropChunks(i, n int) {
	clear(d.chunks.close(i, n))
	if cap(d.chunks.buffer) > 8*(d.chunks.len()+1) {
		d.chunks = windowOf(d.chunks.items())
	}
}
