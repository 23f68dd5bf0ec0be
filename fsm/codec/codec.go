// Package codec is the checksummed stream of numbers and strings that snapshots are made of.
package codec

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/cespare/xxhash/v2"

	"raftlist/fsm/block"
	"raftlist/fsm/entry"
)

const (
	bufferBytes = 256 << 10
	// trustedBytes keeps a damaged length from allocating much. A longer string gets more room as its bytes arrive.
	trustedBytes = 32 << 20
)

// ErrDamaged marks a stream that no Writer produced.
var ErrDamaged = errors.New("the data is damaged or cut short")

// Writer encodes a stream. Its first error is kept for Finish.
type Writer struct {
	// Version is the format's, for values whose encoding differs between versions.
	Version entry.Version

	sink   io.Writer
	buffer *bufio.Writer
	hash   *xxhash.Digest
	place  func(block.Block) int
}

// NewWriter starts a stream.
func NewWriter(sink io.Writer) *Writer {
	hash := xxhash.New()
	return &Writer{Version: entry.Newest, sink: sink, buffer: bufio.NewWriterSize(io.MultiWriter(sink, hash), bufferBytes), hash: hash}
}

// Uint writes an unsigned varint.
func (w *Writer) Uint(n uint64) { w.Raw(binary.AppendUvarint(w.buffer.AvailableBuffer(), n)) }

// Int writes a number that is rarely negative.
func (w *Writer) Int(n int64) { w.Uint(uint64(n)) }

// Count writes a length or a small index.
func (w *Writer) Count(n int) { w.Uint(uint64(n)) }

// Bool writes 1 or 0.
func (w *Writer) Bool(yes bool) {
	if yes {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// Bytes writes a length and then the bytes.
func (w *Writer) Bytes(b []byte) {
	w.Count(len(b))
	w.Raw(b)
}

// Text writes a string as Bytes does.
func (w *Writer) Text(s string) {
	w.Count(len(s))
	_, _ = w.buffer.WriteString(s)
}

// Raw writes bytes that are already encoded.
func (w *Writer) Raw(b []byte) { _, _ = w.buffer.Write(b) }

// Finish ends the stream with its checksum, which it also returns.
func (w *Writer) Finish() (checksum uint64, err error) {
	if err := w.buffer.Flush(); err != nil {
		return 0, err
	}
	checksum = w.hash.Sum64()
	_, err = w.sink.Write(binary.BigEndian.AppendUint64(nil, checksum))
	return checksum, err
}

// Reader decodes a stream. After its first error every read gives zero.
type Reader struct {
	// Version is the writer's.
	Version entry.Version

	buffer  *bufio.Reader
	hash    *trailerHash
	scratch []byte
	err     error
	table   []block.Block
	store   block.Store
}

// NewReader reads a stream that ends where source ends.
func NewReader(source io.Reader) *Reader {
	hash := &trailerHash{hash: xxhash.New()}
	return &Reader{Version: entry.Newest, buffer: bufio.NewReaderSize(io.TeeReader(source, hash), bufferBytes), hash: hash}
}

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Require fails the stream unless ok, and reports whether it is still sound.
func (r *Reader) Require(ok bool, what string) bool {
	if !ok && r.err == nil {
		r.err = fmt.Errorf("%w: bad %s", ErrDamaged, what)
	}
	return r.err == nil
}

// Uint reads an unsigned varint.
func (r *Reader) Uint() uint64 {
	if r.err != nil {
		return 0
	}
	n, err := binary.ReadUvarint(r.buffer)
	if r.fail(err) {
		return 0
	}
	return n
}

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int64 { return int64(r.Uint()) }

// Bool reads what Writer.Bool wrote.
func (r *Reader) Bool() bool { return r.Below(2) == 1 }

// Below reads a count or index that must be less than limit.
func (r *Reader) Below(limit int) int {
	n := r.Uint()
	if !r.Require(n < uint64(limit), "number") {
		return 0
	}
	return int(n)
}

// Each reads a count and yields that many times, or until the stream fails.
func (r *Reader) Each(yield func() bool) {
	for n := r.Uint(); n > 0 && r.err == nil && yield(); n-- {
	}
}

// Bytes reads a string that is valid until the next call.
func (r *Reader) Bytes() []byte {
	n := r.Below(math.MaxInt)
	for read := 0; read < n; {
		end := read + min(n-read, max(read, trustedBytes))
		if end > cap(r.scratch) {
			r.scratch = append(make([]byte, 0, end), r.scratch[:read]...)
		}
		if _, err := io.ReadFull(r.buffer, r.scratch[read:end]); r.fail(err) {
			return nil
		}
		read = end
	}
	return r.scratch[:n]
}

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Finish checks that exactly the right checksum remains.
func (r *Reader) Finish() error {
	if r.err != nil {
		return r.err
	}
	rest, err := io.ReadAll(io.LimitReader(r.buffer, checksumBytes+1))
	r.fail(err)
	r.Require(len(rest) == checksumBytes && binary.BigEndian.Uint64(rest) == r.hash.hash.Sum64(), "checksum")
	return r.err
}

func (r *Reader) fail(err error) bool {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return r.err != nil
}

const checksumBytes = 8

// trailerHash hashes all but the last checksumBytes written to it.
type trailerHash struct {
	hash *xxhash.Digest
	held []byte
}

func (t *trailerHash) Write(b []byte) (int, error) {
	t.held = append(t.held, b...)
	if body := len(t.held) - checksumBytes; body > 0 {
		_, _ = t.hash.Write(t.held[:body])
		t.held = append(t.held[:0], t.held[body:]...)
	}
	return len(b), nil
}
