package script

import (
	"fmt"
	"math"

	"raftlist/fsm/script/lua"
)

// msgpackDecoder reads MessagePack as cmsgpack does, which knows no binary or extension type.
type msgpackDecoder struct {
	t    *lua.Thread
	rest string
}

// unpackMessages gives the next offset and up to limit values. If limit and offset are both 0, it gives only the values, and all of them.
func unpackMessages(t *lua.Thread, a lua.Args, limit, offset int) {
	text, all := a.Text(0), limit == 0 && offset == 0
	if offset < 0 || limit < 0 {
		// Redis gives the length for the limit.
		t.Fail(fmt.Sprintf("Invalid request to unpack with offset of %d and limit of %d.", int32(offset), len(text)))
	} else if offset > len(text) {
		t.Fail(fmt.Sprintf("Start offset %d greater than input length %d.", int32(offset), len(text)))
	}
	d := msgpackDecoder{t, text[offset:]}
	values := make([]lua.Value, 0, 4)
	for d.rest != "" && (all || len(values) < limit) {
		t.LimitResults(len(values)+2, "stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
		values = append(values, d.value())
	}
	if !all && d.rest == "" {
		t.Push(lua.Number(-1))
	} else if !all {
		t.Push(lua.Number(len(text) - len(d.rest)))
	}
	t.Push(values...)
}

func (d *msgpackDecoder) take(bytes uint64) (taken string) {
	if bytes > uint64(len(d.rest)) {
		d.t.Fail("Missing bytes in input.")
	}
	taken, d.rest = d.rest[:bytes], d.rest[bytes:]
	return taken
}

func (d *msgpackDecoder) unsigned(bytes uint64) uint64 { return bigEndian(d.take(bytes)) }

// bigEndian keeps the low 64 bits of a number.
func bigEndian(bytes string) (n uint64) {
	for i := range len(bytes) {
		n = n<<8 | uint64(bytes[i])
	}
	return n
}

// signExtend reads the low bytes of a number as a signed one.
func signExtend(n uint64, bytes int) int64 {
	unused := max(64-8*bytes, 0)
	return int64(n<<unused) >> unused
}

func (d *msgpackDecoder) value() lua.Value {
	d.t.Spend(4)
	switch tag := d.take(1)[0]; {
	case tag < tagShortMap || tag >= tagNegative:
		return lua.Number(int8(tag)).Value()
	case tag < tagShortArray:
		return d.table(uint64(tag-tagShortMap), true)
	case tag < tagShortString:
		return d.table(uint64(tag-tagShortArray), false)
	case tag < tagNil:
		return d.t.CopyText(d.take(uint64(tag - tagShortString)))
	case tag == tagNil:
		return nil
	case tag == tagFalse || tag == tagTrue:
		return lua.Bool(tag == tagTrue)
	case tag == tagFloat32:
		return lua.Number(math.Float32frombits(uint32(d.unsigned(4))))
	case tag == tagFloat64:
		return lua.Number(math.Float64frombits(d.unsigned(8)))
	case tag-tagUint8 < 4:
		return lua.Number(int64(d.unsigned(1 << (tag - tagUint8)))) // In Redis too, 2^63 and more turn negative.
	case tag-tagInt8 < 4:
		bytes := 1 << (tag - tagInt8)
		return lua.Number(signExtend(d.unsigned(uint64(bytes)), bytes))
	case tag-tagString8 < 3:
		return d.t.CopyText(d.take(d.unsigned(1 << (tag - tagString8))))
	case tag-tagArray16 < 2:
		return d.table(d.unsigned(2<<(tag-tagArray16)), false)
	case tag-tagMap16 < 2:
		return d.table(d.unsigned(2<<(tag-tagMap16)), true)
	}
	d.t.Fail("Bad data format in input.")
	return nil
}

// table grows as its items arrive, since the count may be false.
func (d *msgpackDecoder) table(count uint64, keyed bool) *lua.Table {
	d.t.Enter()
	table := d.t.NewTable()
	for i := range count {
		if keyed {
			d.t.Set(table, d.value(), d.value())
		} else {
			d.t.Set(table, lua.Number(i+1).Value(), d.value())
		}
	}
	d.t.Leave()
	return table
}
