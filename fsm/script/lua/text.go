package lua

import (
	"runtime"
	"strings"
	"unsafe"
)

// The functions here give each long string bytes of its own, or else return an operand itself. A recount tells long
// strings apart by address, which must not depend on what Go's library chooses to share.

// pieceBytes is the most that is copied at once. A copy cannot be interrupted, and so holds
// up the garbage collector, and with it the whole process.
const pieceBytes = 1 << 20

// appendText appends to bytes that have room.
func appendText(bytes []byte, text string) []byte {
	for ; len(text) > pieceBytes; text = text[pieceBytes:] {
		bytes = append(bytes, text[:pieceBytes]...)
		runtime.Gosched()
	}
	return append(bytes, text...)
}

// Bytes returns a copy of a string.
func (s String) Bytes() []byte { return appendText(make([]byte, 0, len(s)), string(s)) }

// Borrow returns the string's own bytes, for reading only.
func (s String) Borrow() []byte { return unsafe.Slice(unsafe.StringData(string(s)), len(s)) }

// adopt makes a string of bytes that will not change again.
func adopt(bytes []byte) String { return String(unsafe.String(unsafe.SliceData(bytes), len(bytes))) }

// NewString copies text that is part of something larger, which would otherwise stay in memory unseen.
func (t *Thread) NewString(text string) String {
	t.countCopy(text)
	return adopt(String(text).Bytes())
}

// CopyText is NewString for a caller that needs a Value.
func (t *Thread) CopyText(text string) Value {
	t.countCopy(text)
	return t.Intern(text)
}

// CopyBytes is CopyText for bytes.
func (t *Thread) CopyBytes(text []byte) Value { return t.CopyText(string(adopt(text))) }

func (t *Thread) countCopy(text string) {
	// Where garbage counts, the original was counted for good.
	if t.rules.FreesGarbage {
		t.Allocate(len(text) + valueBytes)
	}
}

// part returns a part of a string.
func (t *Thread) part(text string) Value {
	if t.rules.FreesGarbage {
		return t.CopyText(text)
	}
	return String(text)
}

func joined(a, b string) String {
	if a == "" {
		return String(b)
	} else if b == "" {
		return String(a)
	}
	return adopt(appendText(appendText(make([]byte, 0, len(a)+len(b)), a), b))
}

func repeated(text string, count int) String {
	size := len(text) * count
	if size == 0 {
		return ""
	}
	all, run := make([]byte, 0, size), strings.Repeat(text, min(count, 1+4096/len(text)))
	for len(all) < size {
		all = appendText(all, run[:min(len(run), size-len(all))])
	}
	return adopt(all)
}

// Builder builds a string, counting its bytes.
type Builder struct {
	Thread *Thread
	// The string so far is the pieces and then last.
	pieces []String
	last   []byte
	size   int
}

// CountPiece counts a text as a Builder does when it is added.
func (t *Thread) CountPiece(text string) {
	t.Spend(1)
	t.Overhead(1)
	t.Allocate(2 * len(text))
}

// Add appends text.
func (b *Builder) Add(text string) {
	if b.Thread.CountPiece(text); b.last == nil {
		b.last, b.Thread.spares.buffer = b.Thread.spares.buffer, nil
	}
	if b.size += len(text); len(b.last)+len(text) <= pieceBytes {
		b.last = append(b.last, text...)
	} else {
		b.pieces, b.last = append(b.pieces, adopt(b.last), adopt(String(text).Bytes())), nil
	}
}

// Value returns what was built, and empties the builder.
func (b *Builder) Value() String {
	all := make([]byte, 0, b.size)
	for _, piece := range b.pieces {
		all = appendText(all, string(piece))
	}
	all = append(all, b.last...)
	if b.last != nil && cap(b.last) <= spareBufferBytes {
		b.Thread.spares.buffer = b.last[:0]
	}
	*b = Builder{Thread: b.Thread}
	return adopt(all)
}
