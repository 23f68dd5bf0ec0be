// Package frame splits a client's bytes into commands. redcon reads the ordinary command, in one pass.
// It has no limits, cannot resume and words errors its own way, so a scanner here takes the rest:
// commands that arrive in pieces, are inline or malformed, or come before authentication.
package frame

import (
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/redcon"
)

const (
	initialBytes = 1 << 10
	// The buffer grows to pipelineBytes merely to save reads, and further only to hold its input.
	pipelineBytes = 256 << 10
	// argumentBytes is the size of a slice header.
	argumentBytes = 24
)

// Limits bound one command.
type Limits struct {
	ElementBytes int
	// CommandBytes counts the command as it is sent.
	CommandBytes int
	Arguments    int
	// LineBytes bounds an inline command, and a line that gives a length.
	LineBytes int
	// Unauthenticated allows only what it takes to authenticate.
	Unauthenticated bool
}

// ProtocolError is input after which no command can be told from the next.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

// TooLargeError refuses one command as soon as it is known to pass a limit.
// The rest of it is dropped as it arrives, and reading can go on.
type TooLargeError string

func (e TooLargeError) Error() string { return string(e) }

// Size words a limit for an error message.
func Size(bytes int) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// Reader buffers input and returns the commands in it. Its memory grows only as bytes arrive.
type Reader struct {
	// Limits may change between commands.
	Limits Limits

	buffer  []byte
	start   int
	scanner scanner
	args    [][]byte
	// unquoted holds the arguments of an inline command.
	unquoted []byte
	// broken is the ProtocolError that ended the input, after which the scanner's state means nothing.
	broken error
}

// Next returns the next whole command, or nil if it has yet to arrive.
// The arguments are valid until the next call of Next or Fill.
func (r *Reader) Next() ([][]byte, error) {
	if r.broken != nil {
		return nil, r.broken
	}
	if found, err := r.next(); !found {
		if _, final := err.(ProtocolError); final {
			r.broken = err
		}
		return nil, err
	}
	for i, arg := range r.args {
		r.args[i] = slices.Clip(arg) // Or appending to one would overwrite the next.
	}
	return r.args, nil
}

// next leaves the command that it finds in r.args.
func (r *Reader) next() (found bool, err error) {
	for {
		input := r.buffer[r.start:]
		// Once the scanner has begun a command it finishes it, or each read would start afresh.
		if r.scanner == (scanner{}) {
			if size := r.readWhole(input); size > 0 {
				r.start += size
				return true, nil
			}
		}
		size, scanned, err := r.scanner.scan(input, &r.Limits)
		r.start += size
		switch scanned {
		case partial:
			return false, err
		case ignored:
			continue
		case array:
			_, r.args, _, _, err = redcon.ReadNextCommand(input[:size], r.args)
		case inline:
			err = r.splitInline(input[:size])
		}
		if err != nil || len(r.args) > 0 {
			return err == nil, err
		}
	}
}

// Fill reads from source once.
func (r *Reader) Fill(source io.Reader) error {
	switch size := r.nextSize(); {
	case size > cap(r.buffer):
		r.moveTo(make([]byte, 0, size))
	case len(r.buffer) == size || r.Buffered() == 0:
		r.moveTo(r.buffer[:0])
	}
	n, err := source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+n]
	return err
}

// nextSize is the size of the buffer for the next read.
func (r *Reader) nextSize() int {
	size := cap(r.buffer)
	if len(r.buffer) < size || size >= pipelineBytes && r.Buffered() <= size/2 {
		return size
	}
	// Once the end of a large command is known, doubling would only waste memory.
	if whole := r.announced(); r.scanner.arguments == 1 && size >= pipelineBytes && r.Buffered() < whole && size < whole && whole <= 4*size {
		return whole
	}
	return max(2*size, initialBytes)
}

// announced is room for the current command up to the end of the argument that is arriving, and a little more.
func (r *Reader) announced() int {
	if s := &r.scanner; s.inArgument && !s.refused {
		return s.checked + s.payload + initialBytes
	}
	return 0
}

// Demand is the footprint after the next Fill, or with the whole of the argument that is arriving if that is more.
func (r *Reader) Demand() int {
	return r.Footprint() - cap(r.buffer) + max(r.nextSize(), r.announced())
}

func (r *Reader) moveTo(empty []byte) { r.buffer, r.start = append(empty, r.buffer[r.start:]...), 0 }

// Buffered is the number of bytes that Next has not passed.
func (r *Reader) Buffered() int { return len(r.buffer) - r.start }

// CutShort reports, once Next has returned nil, whether the last read suggests that more is on its way.
func (r *Reader) CutShort() bool { return len(r.buffer) == cap(r.buffer) || r.Buffered() > 0 }

// AtBoundary reports whether the input so far ends between commands, or in a protocol error.
func (r *Reader) AtBoundary() bool {
	ahead, input := r.scanner, r.buffer[r.start:]
	for r.broken == nil {
		size, found, err := ahead.scan(input, &r.Limits)
		input = input[size:]
		if _, final := err.(ProtocolError); final {
			return true
		}
		if found == partial && err == nil {
			return len(input) == 0 && ahead.arguments == 0
		}
	}
	return true
}

// Footprint is the memory that the reader holds.
func (r *Reader) Footprint() int { return cap(r.buffer) + cap(r.unquoted) + argumentBytes*cap(r.args) }

// Shrink releases the memory that the buffered input does not need.
func (r *Reader) Shrink() {
	r.args, r.unquoted = nil, nil
	if size := r.Buffered() + initialBytes; size < cap(r.buffer)/2 {
		r.moveTo(make([]byte, 0, size))
	}
}
