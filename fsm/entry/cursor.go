package entry

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrMalformed marks bytes that this package did not encode.
var ErrMalformed = errors.New("malformed entry")

// cursor reads from a slice without copying. After a failure every read gives zero.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) uint() uint64 {
	if len(c.rest) > 0 && c.rest[0] < 0x80 {
		n := c.rest[0]
		c.rest = c.rest[1:]
		return uint64(n)
	}
	n, width := binary.Uvarint(c.rest)
	if width <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[width:]
	return n
}

// count reads a number of items, each of which takes at least one of the remaining bytes.
func (c *cursor) count() int {
	n := c.uint()
	if n > uint64(len(c.rest)) {
		c.fail()
		return 0
	}
	return int(n)
}

func (c *cursor) bytes() []byte {
	// Most arguments are short.
	if rest := c.rest; len(rest) > 0 && int(rest[0]) < min(len(rest), 0x80) {
		end := 1 + int(rest[0])
		c.rest = rest[end:]
		return rest[1:end:end]
	}
	n := c.count()
	b := c.rest[:n:n]
	c.rest = c.rest[n:]
	return b
}

func (c *cursor) version(newest Version) (Version, error) {
	switch version := Version(c.uint()); {
	case version > newest:
		return 0, fmt.Errorf("the entry has format version %d and this raftlist reads up to %d: upgrade this node", version, newest)
	case version < Oldest:
		return 0, ErrMalformed
	default:
		return version, nil
	}
}

func (c *cursor) finish() error {
	if c.failed || len(c.rest) > 0 {
		return ErrMalformed
	}
	return nil
}

func appendUints(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendBytes(b, payload []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(payload))), payload...)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
