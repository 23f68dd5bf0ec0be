// Package reply renders and splits replies in RESP2 and RESP3.
package reply

import (
	"strconv"
	"strings"
)

// itemCost is what one item adds to Size beside its payload.
const itemCost = 16

// maxFramingBytes is the most that one item takes beside its payload, as the longest integer does.
const maxFramingBytes = len(":-9223372036854775808\r\n")

// Writer renders replies. The zero value renders RESP2.
type Writer struct {
	RESP3 bool
	// Discard counts replies without keeping them, for nodes that answer nobody.
	Discard bool
	// Ceiling, unless 0, is a Size past which the writer turns Discard on rather than take more memory.
	Ceiling int

	// What was rendered is in the full pieces, which have fullBytes, and then in buffer.
	full      Tail
	fullBytes int
	buffer    []byte
	size      int
}

// Size is an upper estimate of the bytes rendered. It is the same with and
// without Discard, so replicated decisions may depend on it.
func (w *Writer) Size() int { return w.size }

// Reset empties the writer and keeps its memory.
func (w *Writer) Reset() { w.Rewind(Mark{}) }

// Mark is a position in a Writer.
type Mark struct{ length, size int }

// Mark returns the current position.
func (w *Writer) Mark() Mark { return Mark{w.fullBytes + len(w.buffer), w.size} }

// Raw appends replies that are already rendered.
func (w *Writer) Raw(rendered []byte) {
	if w.count(len(rendered)) {
		w.buffer = append(w.buffer, rendered...)
	}
}

// OK writes the status OK.
func (w *Writer) OK() { w.Status("OK") }

// Status writes a one-line status.
func (w *Writer) Status(text string) { w.line('+', text) }

// Error writes an error. Its text starts with a code such as ERR.
func (w *Writer) Error(text string) { w.line('-', text) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.header(':', n) }

// Bool writes 1 or 0, which is how Redis commands answer yes or no in both protocols.
func (w *Writer) Bool(yes bool) {
	if yes {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Boolean writes RESP3's own true or false, which only scripts use.
func (w *Writer) Boolean(yes bool) {
	switch {
	case !w.RESP3:
		w.Bool(yes)
	case yes:
		w.line('#', "t")
	default:
		w.line('#', "f")
	}
}

// Bulk writes a binary-safe string.
func (w *Writer) Bulk(b []byte) { blob(w, '$', b) }

// BulkString writes a binary-safe string.
func (w *Writer) BulkString(s string) { blob(w, '$', s) }

// Double writes a number that is already spelled as Redis spells it.
func (w *Writer) Double(text string) {
	if w.RESP3 {
		w.line(',', text)
	} else {
		w.BulkString(text)
	}
}

// Verbatim writes text meant to be shown as it is.
func (w *Writer) Verbatim(text string) {
	if w.RESP3 {
		blob(w, '=', "txt:"+text)
	} else {
		w.BulkString(text)
	}
}

// Null writes a missing string.
func (w *Writer) Null() { w.null('$') }

// NullArray writes a missing array.
func (w *Writer) NullArray() { w.null('*') }

// Array starts an array of n items.
func (w *Writer) Array(n int) { w.header('*', int64(n)) }

// Map starts a map of n pairs.
func (w *Writer) Map(n int) {
	if w.RESP3 {
		w.header('%', int64(n))
	} else {
		w.Array(2 * n)
	}
}

// Set starts a set of n items.
func (w *Writer) Set(n int) {
	if w.RESP3 {
		w.header('~', int64(n))
	} else {
		w.Array(n)
	}
}

func (w *Writer) count(payload int) (keep bool) {
	w.size += payload + itemCost
	if !w.Discard && cap(w.buffer)-len(w.buffer) < payload+maxFramingBytes {
		if w.Discard = w.Ceiling > 0 && w.size > w.Ceiling; !w.Discard {
			w.makeRoom(payload + maxFramingBytes)
		}
	}
	return !w.Discard
}

func (w *Writer) null(resp2Type byte) {
	if w.RESP3 {
		w.line('_', "")
	} else {
		w.header(resp2Type, -1)
	}
}

func (w *Writer) header(kind byte, n int64) {
	if w.count(0) {
		w.buffer = appendHeader(w.buffer, kind, n)
	}
}

// line blanks line breaks, so quoted input cannot pose as another reply.
func (w *Writer) line(kind byte, text string) {
	if w.count(len(text)) {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r", " "), "\n", " ")
		w.buffer = append(append(append(w.buffer, kind), text...), '\r', '\n')
	}
}

func blob[Text string | []byte](w *Writer, kind byte, text Text) {
	if w.count(len(text)) {
		w.buffer = append(append(appendHeader(w.buffer, kind, int64(len(text))), text...), '\r', '\n')
	}
}

func appendHeader(b []byte, kind byte, n int64) []byte {
	return append(strconv.AppendInt(append(b, kind), n, 10), '\r', '\n')
}
