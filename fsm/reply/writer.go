// Package reply renders replies in RESP2 and RESP3, and reads them back. redcon does the encoding.
package reply

import "github.com/tidwall/redcon"

// itemCost is what one item adds to Size beside its payload.
const itemCost = 16

// maxFramingBytes is the most that one item takes beside its payload, as the longest integer does.
const maxFramingBytes = len(":-9223372036854775808\r\n")

// Writer renders replies. The zero value renders RESP2.
type Writer struct {
	// Expected is about how many bytes will be rendered. It saves growing the buffer bit by bit.
	Expected int
	RESP3    bool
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
func (w *Writer) Status(text string) {
	if w.count(len(text)) {
		w.buffer = redcon.AppendString(w.buffer, text)
	}
}

// Error writes an error. Its text starts with a code such as ERR.
// Line breaks become spaces, here and in a status, so quoted input cannot pose as another reply.
func (w *Writer) Error(text string) {
	if w.count(len(text)) {
		w.buffer = redcon.AppendError(w.buffer, text)
	}
}

// Int writes an integer.
func (w *Writer) Int(n int64) {
	if w.count(0) {
		w.buffer = redcon.AppendInt(w.buffer, n)
	}
}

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
func (w *Writer) Bulk(b []byte) {
	if w.count(len(b)) {
		w.buffer = redcon.AppendBulk(w.buffer, b)
	}
}

// BulkString writes a binary-safe string.
func (w *Writer) BulkString(s string) {
	if w.count(len(s)) {
		w.buffer = redcon.AppendBulkString(w.buffer, s)
	}
}

// Double writes a number that is already spelled as Redis spells it.
func (w *Writer) Double(text string) {
	if w.RESP3 {
		w.line(',', text)
	} else {
		w.BulkString(text)
	}
}

// Verbatim writes text meant to be shown as it is.
func (w *Writer) Verbatim(text string) { w.VerbatimAs("txt", text) }

// VerbatimAs is Verbatim in a format whose name has three bytes.
func (w *Writer) VerbatimAs(format, text string) {
	if w.RESP3 {
		w.retyped('=', func() { w.BulkString(format + ":" + text) })
	} else {
		w.BulkString(text)
	}
}

// BigNumber writes an integer of any size. Line breaks become spaces.
func (w *Writer) BigNumber(digits string) {
	line := []byte(digits)
	for i, b := range line {
		if b == '\r' || b == '\n' {
			line[i] = ' '
		}
	}
	if w.RESP3 {
		w.line('(', string(line))
	} else {
		w.Bulk(line)
	}
}

// Null writes a missing string.
func (w *Writer) Null() {
	if w.RESP3 {
		w.line('_', "")
	} else if w.count(0) {
		w.buffer = redcon.AppendNull(w.buffer)
	}
}

// NullArray writes a missing array.
func (w *Writer) NullArray() {
	if w.RESP3 {
		w.Null()
	} else {
		w.Array(-1)
	}
}

// Array starts an array of n items.
func (w *Writer) Array(n int) {
	if w.count(0) {
		w.buffer = redcon.AppendArray(w.buffer, n)
	}
}

// Map starts a map of n pairs.
func (w *Writer) Map(n int) {
	if w.RESP3 {
		w.retyped('%', func() { w.Array(n) })
	} else {
		w.Array(2 * n)
	}
}

// Set starts a set of n items.
func (w *Writer) Set(n int) {
	if w.RESP3 {
		w.retyped('~', func() { w.Array(n) })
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

// line writes one of RESP3's one-line types.
func (w *Writer) line(kind byte, text string) { w.retyped(kind, func() { w.Status(text) }) }

// retyped writes a RESP3 item, which redcon lacks. Each differs from a RESP2 item only in its first byte.
func (w *Writer) retyped(kind byte, writeRESP2 func()) {
	start := w.Mark().length
	if writeRESP2(); !w.Discard {
		w.buffer[start-w.fullBytes] = kind
	}
}
