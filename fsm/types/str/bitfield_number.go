package str

import (
	"raftlist/fsm/undo"
)

// bitfield is the place and type of an integer within a string, whose first bit is the highest of its first byte.
type bitfield struct {
	offset, width int64
	signed        bool
}

// end is the length that a string needs to hold the field.
func (f bitfield) end() int { return int((f.offset + f.width + 7) / 8) }

// wrap keeps the bits of n that the field can hold.
func (f bitfield) wrap(n int64) int64 {
	spare := 64 - f.width
	if f.signed {
		return n << spare >> spare
	}
	return int64(uint64(n) << spare >> spare)
}

// read takes bits past the end of content as zeros.
func (f bitfield) read(content []byte) (n int64) {
	for at := f.offset; at < f.offset+f.width; at++ {
		if n <<= 1; at/8 < int64(len(content)) {
			n |= int64(content[at/8] >> (7 - at%8) & 1)
		}
	}
	return f.wrap(n)
}

// write needs a string that already holds the field.
func (f bitfield) write(log *undo.Log, value *stringValue, n int64) {
	var window [9]byte
	first := int(f.offset / 8)
	length := copy(window[:], value.content[first:f.end()])
	for at := f.offset%8 + f.width - 1; at >= f.offset%8; at, n = at-1, n>>1 {
		shift := 7 - at%8
		window[at/8] = window[at/8]&^(1<<shift) | byte(n&1)<<shift
	}
	value.write(log, first, window[:length])
}

// saturate returns base plus step, or the limit of the field that this passes.
func (f bitfield) saturate(base, step int64) (n int64, overflowed bool) {
	least, most := int64(0), int64(uint64(1)<<f.width-1)
	if f.signed {
		least = -1 << (f.width - 1)
		most = ^least
	}
	// As in Redis, a value to SET is too high if it is negative and the field
	// unsigned, or so far below a narrow field that the distance wraps around.
	switch narrow := f.width < 64; {
	case base > most, !f.signed && base < 0, (narrow || base >= 0) && step > most-base:
		return most, true
	case base < least, (narrow || base < 0) && step < least-base:
		return least, true
	}
	return base + step, false
}
