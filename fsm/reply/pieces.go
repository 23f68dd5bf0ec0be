package reply

import (
	"runtime"
	"slices"
)

// A buffer doubles up to doublingBytes, and then grows by that much. Once it holds pieceBytes it is
// set aside for a new one. Copying cannot be interrupted, so regrowing a large buffer would hold up
// the garbage collector, and with it every goroutine of the process: heartbeats too.
const (
	doublingBytes = 256 << 10
	pieceBytes    = 1 << 20
	// Replies that pass smallBytes are taken to be as large as expected. Small ones often come between large ones.
	smallBytes = 4 << 10
)

// Tail is the rest of a very large reply, in pieces. It is nil for all others.
type Tail [][]byte

// Len returns the number of bytes.
func (t Tail) Len() (bytes int) {
	for _, piece := range t {
		bytes += len(piece)
	}
	return bytes
}

// AppendTo appends the pieces to b, which it grows at most once.
func (t Tail) AppendTo(b []byte) []byte {
	if length := len(b) + t.Len(); length > cap(b) {
		b = append(make([]byte, 0, length), b...)
	}
	for _, piece := range t {
		b = append(b, piece...)
		runtime.Gosched() // The scheduler finds no other place to stop a loop that only copies.
	}
	return b
}

// Behind returns the whole of what starts with head. It copies only if there is a tail.
func (t Tail) Behind(head []byte) []byte { return t.AppendTo(slices.Clip(head)) }

// NextExpected is what to expect of the next writer for the same clients. Small replies tell little of that.
func (w *Writer) NextExpected() int {
	if rendered := w.Mark().length; rendered >= smallBytes || w.Expected < smallBytes {
		return rendered + rendered/32
	}
	return w.Expected - w.Expected/256
}

// makeRoom lets the buffer take so many more bytes.
func (w *Writer) makeRoom(bytes int) {
	if len(w.full) == 0 && len(w.buffer) < pieceBytes {
		expected := min(w.Expected, pieceBytes)
		if len(w.buffer)+bytes-maxFramingBytes < smallBytes {
			expected = min(expected, smallBytes)
		}
		// By itself append grows by a quarter, which would copy a batch's replies many times.
		w.buffer = slices.Grow(w.buffer, bytes+max(min(len(w.buffer), doublingBytes), expected-len(w.buffer)))
		return
	}
	w.full, w.fullBytes = append(w.full, w.buffer), w.fullBytes+len(w.buffer)
	// Items tend to be of one size, so a whole number of them wastes the least.
	w.buffer = make([]byte, 0, bytes*max(pieceBytes/bytes, 1))
}

// Bytes returns what was rendered, in one piece. The writer never changes
// these bytes again, except through Rewind and Reset.
func (w *Writer) Bytes() []byte {
	if len(w.full) > 0 {
		w.buffer, w.full, w.fullBytes = append(w.full, w.buffer).AppendTo(nil), nil, 0
	}
	return w.buffer
}

// Since returns the bytes rendered after mark, in one piece.
func (w *Writer) Since(mark Mark) []byte {
	head, tail := w.Split(mark, 0)
	return tail.Behind(head)
}

// Split is Since without the copy of a very large reply. If there is a tail, head has at least headBytes.
func (w *Writer) Split(mark Mark, headBytes int) (head []byte, tail Tail) {
	if mark.length >= w.fullBytes {
		return slices.Clip(w.buffer[mark.length-w.fullBytes:]), nil
	}
	first, start := w.pieceAt(mark)
	pieces := slices.Concat(w.full[first:], Tail{w.buffer})
	pieces[0] = pieces[0][mark.length-start:]
	inHead := 1
	for length := len(pieces[0]); length < headBytes && inHead < len(pieces); inHead++ {
		length += len(pieces[inHead])
	}
	if inHead < len(pieces) {
		tail = slices.Clone(pieces[inHead:])
	}
	return pieces[1:inHead].Behind(pieces[0]), tail
}

// pieceAt finds the full piece that a mark lies in, and that piece's offset.
func (w *Writer) pieceAt(mark Mark) (index, start int) {
	for index, start = len(w.full), w.fullBytes; start > mark.length; start -= len(w.full[index]) {
		index--
	}
	return index, start
}

// Rewind forgets everything rendered after mark.
func (w *Writer) Rewind(mark Mark) {
	if mark.length < w.fullBytes {
		index, start := w.pieceAt(mark)
		w.buffer, w.fullBytes = w.full[index], start
		w.full = slices.Delete(w.full, index, len(w.full))
	}
	w.buffer, w.size = w.buffer[:mark.length-w.fullBytes], mark.size
}
