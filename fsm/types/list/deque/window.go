package deque

import "slices"

// window is a slice with room to grow at both ends.
type window[T any] struct {
	// buffer[first:] are the items.
	buffer []T
	first  int
}

// doublingItems is the length up to which a window doubles. Longer ones grow more gently.
const doublingItems = 1024

// emptyWindow has all of memory as room at one end.
func emptyWindow[T any](memory []T, end End) window[T] {
	if end == Left {
		return window[T]{memory[:cap(memory)], cap(memory)}
	}
	return window[T]{memory[:0], 0}
}

// windowOf copies items.
func windowOf[T any](items []T) window[T] { return window[T]{buffer: slices.Clone(items)} }

func (w *window[T]) items() []T { return w.buffer[w.first:] }

func (w *window[T]) len() int { return len(w.buffer) - w.first }

func (w *window[T]) room(end End) int {
	if end == Left {
		return w.first
	}
	return cap(w.buffer) - len(w.buffer)
}

// open makes a gap of n items before index at, by moving the shorter side, and returns it.
func (w *window[T]) open(at, n int) []T {
	end, length := Right, w.len()
	if at < length-at || length == 0 && w.first >= n {
		end = Left
	}
	if w.room(end) < n {
		w.makeRoom(end, n)
	}
	old := w.items()
	if end == Left {
		w.first -= n
		copy(w.items(), old[:at])
	} else {
		w.buffer = w.buffer[:len(w.buffer)+n]
		copy(w.items()[at+n:], old[at:])
	}
	return w.items()[at : at+n]
}

// makeRoom leaves some of the slack at the other end too, so that growing at each in turn stays cheap.
func (w *window[T]) makeRoom(end End, n int) {
	old, memory := w.items(), w.buffer[:cap(w.buffer)]
	needed := len(old) + n
	inPlace := len(memory) >= needed+needed/8
	if !inPlace {
		size := needed
		if len(old) > 0 {
			size += max(needed/4, min(needed, doublingItems))
		}
		memory = slices.Grow([]T(nil), size)
		memory = memory[:cap(memory)]
	}
	first := (len(memory) - needed) / 4
	if end == Left {
		first = len(memory) - len(old) - first
	}
	last := first + copy(memory[first:], old)
	if inPlace { // Stale copies could keep memory alive.
		clear(memory[:first])
		clear(memory[last:])
	}
	w.buffer, w.first = memory[:last], first
}

// close removes n items from index at on, by moving the shorter side, and returns
// the memory that fell out of use. At either end it writes nothing.
func (w *window[T]) close(at, n int) (unused []T) {
	old := w.items()
	if at < len(old)-at-n {
		copy(old[n:], old[:at])
		w.first += n
		return old[:n]
	}
	copy(old[at:], old[at+n:])
	w.buffer = w.buffer[:len(w.buffer)-n]
	return old[len(old)-n:]
}
