package deque

import (
	"bytes"
	"iter"

	"raftlist/fsm/block"
)

const (
	// firstBlockBytes tell most values apart. Each later block is as long as all before it.
	firstBlockBytes = 128
	// comparedBytesPerStep allows for both values coming from main memory.
	comparedBytesPerStep = 32
)

// Sought is a value to search for.
type Sought struct {
	Value []byte
	// Steps is the work of the comparisons so far, which depends on the values alone.
	Steps int
	// Passed counts the elements compared so far. Bytes is their size, as Deque.Bytes counts it.
	Passed int
	Bytes  int64
	// ReadBytes leaves out those that are a block by themselves and have another length, since they need no reading.
	ReadBytes int64
	// MostBytes, unless it is 0, ends a search once Bytes has passed it.
	MostBytes int64
	// Removing, unless nil, hears from RemoveEqual of each index, as it was before the first removal.
	Removing func(index int)
}

// Matches yields the indexes of the elements that are sought, among so many from an end.
func (d *Deque) Matches(from End, most int, sought *Sought) iter.Seq[int] {
	return func(yield func(int) bool) {
		left := min(most, d.length)
		for i := from.Index(0, d.chunks.len()); left > 0; i += from.step() {
			r := d.searched(from, i, sought)
			for depth := 0; depth < r.len() && left > 0; depth, left = depth+1, left-1 {
				if sought.MostBytes > 0 && sought.Bytes > sought.MostBytes {
					return
				}
				if slot := from.Index(depth, r.len()); sought.isAt(&r, slot) && !yield(d.indexOf(r.chunk, slot)) {
					return
				}
			}
		}
	}
}

// Find returns the index of the element nearest to an end that is sought.
func (d *Deque) Find(from End, sought *Sought) (index int, found bool) {
	for index := range d.Matches(from, d.length, sought) {
		return index, true
	}
	return 0, false
}

// searched returns a reader for isAt. It reads no block of one element whose length already tells it apart.
func (d *Deque) searched(from End, i int, sought *Sought) reader {
	c := d.chunk(i)
	if c.sealed == nil || c.len() == 1 && int(c.payload) != len(sought.Value) {
		return reader{chunk: c}
	}
	d.readAhead(from, i+from.step())
	return c.reader()
}

func (s *Sought) isAt(r *reader, slot int) bool {
	if r.sealed != nil && r.block.records == nil {
		return s.hasLength(int(r.payload))
	}
	element := r.read(slot)
	return s.hasLength(len(element)) && s.compare(element)
}

func (s *Sought) hasLength(length int) bool {
	// Longer elements lie further apart, up to a wait for memory each.
	s.Steps += 1 + min(length, 1024)/48
	s.Passed, s.Bytes = s.Passed+1, s.Bytes+ElementCost+int64(length)
	if length < block.MaxBytes || length == len(s.Value) {
		s.ReadBytes += ElementCost + int64(length)
	}
	return length == len(s.Value)
}

func (s *Sought) compare(element []byte) bool {
	s.Steps++
	for from, to := 0, min(firstBlockBytes, len(element)); bytes.Equal(element[from:to], s.Value[from:to]); {
		if to == len(element) {
			return true
		}
		from, to = to, min(2*to, len(element))
		s.Steps += 1 + (to-from)/comparedBytesPerStep
	}
	return false
}
