package script

import (
	"fmt"
	"math"
	"strings"

	"raftlist/fsm/script/lua"
)

func (*Runner) structLibrary() *lua.Table {
	return lua.Library(map[string]lua.Native{"pack": packStruct, "unpack": unpackStruct, "size": structSize}, nil)
}

const (
	numberOptions   = "bBhHlLTiIfd"
	maxIntegerBytes = 32
)

// structFormat reads a format of the library struct, with the sizes and byte order of x86-64.
type structFormat struct {
	t         *lua.Thread
	a         lua.Args
	rest      string
	bigEndian bool
	alignment int
	// option is the latest that was read, and size its bytes, if the format gives them.
	option byte
	size   int
}

func newStructFormat(t *lua.Thread, a lua.Args) structFormat {
	return structFormat{t: t, a: a, rest: a.Text(0), alignment: 1}
}

func (f *structFormat) next() bool {
	if f.rest == "" || f.rest[0] == 0 {
		return false
	}
	f.t.Spend(4)
	switch f.option, f.rest, f.size = f.rest[0], f.rest[1:], 0; f.option {
	case 'b', 'B', 'x':
		f.size = 1
	case 'h', 'H':
		f.size = 2
	case 'f':
		f.size = 4
	case 'l', 'L', 'T', 'd':
		f.size = 8
	case 'c':
		f.size = f.number(1)
	case 'i', 'I':
		if f.size = f.number(4); f.size > maxIntegerBytes {
			f.t.Fail(fmt.Sprintf("integral size %d is larger than limit of %d", f.size, maxIntegerBytes))
		}
		f.t.Spend(f.size / 4)
	}
	return true
}

func (f *structFormat) number(absent int) (n int) {
	digits := span(f.rest, isDigit)
	if f.t.Spend(digits); digits == 0 {
		return absent
	}
	for _, digit := range f.rest[:digits] {
		if n = n*10 + int(digit-'0'); n > math.MaxInt32 {
			f.t.Fail("integral size overflow")
		}
	}
	f.rest = f.rest[digits:]
	return n
}

// padding is the bytes that align the option at an offset.
func (f *structFormat) padding(offset int) int {
	if f.size == 0 || f.option == 'c' {
		return 0
	}
	mask := min(f.size, f.alignment) - 1
	return (mask + 1 - offset&mask) & mask
}

// control obeys an option that stands for no data.
func (f *structFormat) control() {
	switch f.option {
	case ' ':
	case '<', '>':
		f.bigEndian = f.option == '>'
	case '!':
		if f.alignment = f.number(8); f.alignment == 0 || f.alignment&(f.alignment-1) != 0 {
			f.t.Fail(fmt.Sprintf("alignment %d is not a power of 2", f.alignment))
		}
	default:
		f.a.Require(false, 0, "invalid format option '"+string([]byte{f.option})+"'")
	}
}

func (f *structFormat) isNumber() bool { return strings.IndexByte(numberOptions, f.option) >= 0 }

// shift is how far a byte of the option is from the low end of its number, in bits.
func (f *structFormat) shift(i int) int {
	if f.bigEndian {
		return 8 * (f.size - 1 - i)
	}
	return 8 * i
}

func (f *structFormat) encode(out *lua.Builder, n lua.Number) {
	bits := n.Uint()
	if f.option == 'd' {
		bits = n.Bits()
	} else if f.option == 'f' && math.IsNaN(float64(n)) {
		bits = 0xffc0 << 16 // As with Number.Bits.
	} else if f.option == 'f' {
		bits = uint64(math.Float32bits(float32(n)))
	}
	var bytes [maxIntegerBytes]byte
	for i := range f.size {
		bytes[i] = byte(bits >> f.shift(i))
	}
	out.Add(string(bytes[:f.size]))
}

func (f *structFormat) decode(bytes string) lua.Number {
	var bits uint64
	for i := range f.size {
		bits |= uint64(bytes[i]) << f.shift(i)
	}
	switch f.option {
	case 'd':
		return lua.Number(math.Float64frombits(bits))
	case 'f':
		return lua.Number(math.Float32frombits(uint32(bits)))
	case 'b', 'h', 'i', 'l':
		return lua.Number(signExtend(bits, f.size))
	}
	return lua.Number(bits)
}

func packStruct(t *lua.Thread, a lua.Args) {
	f, out, used := newStructFormat(t, a), lua.Builder{Thread: t}, 0
	take := func(kind string) int {
		if used++; used >= a.Len() {
			a.Require(false, used, kind+" expected, got nil")
		}
		return used
	}
	for offset := 0; f.next(); offset += f.size {
		if padding := f.padding(offset); padding > 0 {
			out.Add(strings.Repeat("\x00", padding))
			offset += padding
		}
		switch {
		case f.isNumber():
			f.encode(&out, lua.Number(a.Float(take("number"))))
		case f.option == 'x':
			out.Add("\x00")
		case f.option == 'c' || f.option == 's':
			text := a.Text(take("string"))
			if f.size == 0 {
				f.size = len(text)
			}
			a.Require(len(text) >= f.size, used+1, "string too short") // Redis blames the next argument too.
			if out.Add(text[:f.size]); f.option == 's' {
				out.Add("\x00")
				f.size++
			}
		default:
			f.control()
		}
	}
	t.Push(out.Value())
}

func unpackStruct(t *lua.Thread, a lua.Args) {
	f, data, offset := newStructFormat(t, a), a.Text(1), a.IntOr(2, 1)-1
	a.Require(offset != -1, 2, "offset must be 1 or greater")
	need := func(bytes uint64) {
		a.Require(offset >= 0 && offset <= len(data) && bytes <= uint64(len(data)-offset), 1, "data string too short")
	}
	var values []lua.Value
	for ; f.next(); offset += f.size {
		offset += f.padding(offset)
		need(uint64(f.size))
		t.LimitResults(len(values)+2+a.Len(), "stack overflow (too many results)")
		switch t.Overhead(4); {
		case f.isNumber():
			values = append(values, f.decode(data[offset:]))
		case f.option == 'c':
			if f.size == 0 {
				size := previousSize(t, values)
				need(size)
				values, f.size = values[:len(values)-1], int(size)
			}
			values = append(values, t.NewString(data[offset:offset+f.size]))
		case f.option == 's':
			text, _, ended := strings.Cut(data[offset:], "\x00")
			if t.Scan(len(text)); !ended {
				t.Fail("unfinished string in data")
			}
			values, f.size = append(values, t.NewString(text)), len(text)+1
		case f.option != 'x':
			f.control()
		}
	}
	t.Push(append(values, lua.Number(offset+1))...)
}

// previousSize is the length of a c0, which the value before it gives.
func previousSize(t *lua.Thread, values []lua.Value) uint64 {
	if len(values) > 0 {
		if size, ok := t.ToNumber(values[len(values)-1]); ok {
			return size.Uint()
		}
	}
	t.Fail("format 'c0' needs a previous size")
	return 0
}

func structSize(t *lua.Thread, a lua.Args) {
	f, size := newStructFormat(t, a), 0
	for ; f.next(); size += f.padding(size) + f.size {
		a.Require(f.option != 's', 0, "option 's' has no fixed size")
		a.Require(f.option != 'c' || f.size > 0, 0, "option 'c0' has no fixed size")
		if letter, digit := (f.option|0x20)-'a' < 26, f.option-'0' < 10; !letter && !digit {
			f.control()
		}
	}
	t.Push(lua.Number(size))
}
