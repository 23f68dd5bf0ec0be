package deque

import "bytes"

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
	// Bytes is the size of the elements compared so far, as Deque.Bytes counts it.
	Bytes int64
	// Removing, unless nil, hears from RemoveEqual of each index, as it was before the first removal.
	Removing func(index int)
}

// Equals reports whether an element is the value.
func (s *Sought) Equals(element []byte) bool {
	// Longer elements lie further apart, up to a wait for memory each.
	s.Steps += 1 + min(len(element), 1024)/48
	s.Bytes += ElementCost + int64(len(element))
	return len(element) == len(s.Value) && s.compare(element)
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
