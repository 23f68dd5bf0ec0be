package deque

import (
	"slices"

	"raftlist/fsm/grow"
)

// Insert adds an element with depth others, at most Len, between it and an end.
func (d *Deque) Insert(end End, depth int, value []byte, tag uint64) {
	index := end.Index(depth, d.length+1)
	switch index {
	case d.length:
		d.Push(Right, value, tag)
		return
	case 0:
		d.Push(Left, value, tag)
		return
	}
	if d.log != nil {
		d.noteInsertion(index)
	}
	d.thawAcross(Left, index)
	i, slot := d.locate(index)
	if c := d.chunk(i); c.accepts(value, maxChunkBytes) {
		c.insert(slot, value, tag)
	} else if i = d.split(i, slot); d.chunk(i-1).accepts(value, maxChunkBytes) {
		i--
		d.chunk(i).insert(d.chunk(i).len(), value, tag)
	} else {
		d.addChunk(i, chunkOf(value, tag))
	}
	d.count(value, tag)
	d.renumber(i, i)
}

// Set replaces the element at an index with an untagged one, and returns the old tag.
func (d *Deque) Set(index int, value []byte) (tag uint64) {
	if d.thawElement(index); d.log != nil {
		d.noteElement((*replacement)(d), index)
		d.addedBytes += int64(len(value))
	}
	return d.replace(index, value, 0)
}

func (d *Deque) replace(index int, value []byte, newTag uint64) (tag uint64) {
	d.thawElement(index)
	old, tag := d.At(index)
	d.tagged, d.payload = d.tagged+tagCount(newTag)-tagCount(tag), d.payload+int64(len(value)-len(old))
	i, slot := d.locate(index)
	if c := d.chunk(i); c.len() > 1 && c.accepts(value, maxChunkBytes+recordBytes(old)) {
		c.remove(slot, slot+1)
		c.insert(slot, value, newTag)
		c.shrinkIfThinned()
		return tag
	}
	i = d.split(i, slot)
	d.split(i, 1)
	alone := chunkOf(value, newTag)
	alone.position = d.chunk(i).position
	*d.chunk(i) = alone
	return tag
}

// Remove takes out the element at an index.
func (d *Deque) Remove(index int) (value []byte, tag uint64) {
	if d.thawElement(index); d.log != nil {
		d.noteElement((*removal)(d), index)
	}
	value, tag = d.At(index)
	value = Keep(value)
	i, slot := d.locate(index)
	d.removeSlots(i, []int{slot})
	d.renumber(i, i)
	return value, tag
}

// RemoveEqual removes up to limit elements that are sought, moving away from an end and
// starting at an index. It reports their tags to untag and returns how many there were.
func (d *Deque) RemoveEqual(from End, index int, sought *Sought, limit int, untag func(tag uint64)) (removed int) {
	// The next removal will probably be near this one. Further blocks are rewritten, since there may be too many to thaw.
	d.thawElement(index)
	first, start := d.locate(index)
	last, step := first, from.step()
	slots, places, origin := make([]int, 0, 16), make([]place, 0, 4), d.chunk(0).position
	for i := first; i >= 0 && i < d.chunks.len() && removed < limit; i += step {
		c := d.searched(from, i, sought)
		if i != first {
			start = from.Index(0, c.len())
		}
		slots = slots[:0]
		for slot := start; slot >= 0 && slot < c.len() && removed < limit; slot += step {
			if sought.isAt(&c, slot) {
				slots, removed = append(slots, slot), removed+1
				tag := c.tag(slot)
				if tag != 0 {
					untag(tag)
				}
				if sought.Removing != nil {
					sought.Removing(c.position - origin + slot)
				}
				if d.log != nil {
					places = grow.Append(places, place{c.position - origin + slot, tag})
				}
			}
		}
		if len(slots) > 0 {
			slices.Sort(slots)
			d.removeSlots(i, slots)
			last = i
		}
	}
	if len(places) > 0 {
		d.noteRemovals(from, sought.Value, places)
	}
	d.renumber(min(first, last), max(first, last))
	return removed
}

// removeSlots leaves the chunks to be renumbered.
func (d *Deque) removeSlots(i int, slots []int) {
	c := d.chunk(i)
	d.tagged, d.payload, d.sealedBytes = d.tagged-len(c.marks), d.payload-int64(c.payload), d.sealedBytes-c.sealedBytes()
	c.removeSlots(slots)
	d.tagged, d.payload, d.sealedBytes = d.tagged+len(c.marks), d.payload+int64(c.payload), d.sealedBytes+c.sealedBytes()
	d.length -= len(slots)
	if i > 0 && i < d.chunks.len()-1 { // The outer chunks may yet fill again.
		c.shrinkIfThinned()
	}
}

func (c *chunk) shrinkIfThinned() {
	if c.unusedBytes() > max(smallBytes/4, c.records.len()/2) {
		c.reallocate()
	}
}

// split makes a slot the first of its chunk, and returns that chunk's index.
func (d *Deque) split(i, slot int) int {
	if slot == 0 {
		return i
	}
	if c := d.chunk(i); slot < c.len() {
		d.addChunk(i+1, c.cut(slot))
	}
	return i + 1
}

// renumber follows a change in the lengths of the chunks first to last. It drops
// those that ran empty, and corrects positions from there to the nearer end.
func (d *Deque) renumber(first, last int) {
	changed := d.chunks.items()[first : last+1]
	kept := len(slices.DeleteFunc(changed, func(c chunk) bool { return c.len() == 0 }))
	d.dropChunks(first+kept, len(changed)-kept)
	chunks := d.chunks.items()
	if first+kept < len(chunks)-first {
		for i := min(first+kept, len(chunks)-1) - 1; i >= 0; i-- {
			chunks[i].position = chunks[i+1].position - chunks[i].len()
		}
	} else {
		for i := max(first, 1); i < len(chunks); i++ {
			chunks[i].position = chunks[i-1].position + chunks[i-1].len()
		}
	}
	d.shrinkIfSmall()
}
