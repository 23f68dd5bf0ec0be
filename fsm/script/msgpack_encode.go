package script

import (
	"encoding/binary"
	"math"

	"raftlist/fsm/script/lua"
)

func (*Runner) msgpackLibrary() *lua.Table {
	return lua.Library(map[string]lua.Native{
		"pack":         packMessages,
		"unpack":       func(t *lua.Thread, a lua.Args) { unpackMessages(t, a, 0, 0) },
		"unpack_one":   func(t *lua.Thread, a lua.Args) { unpackMessages(t, a, 1, a.IntOr(1, 0)) },
		"unpack_limit": func(t *lua.Thread, a lua.Args) { unpackMessages(t, a, a.Int(1), a.IntOr(2, 0)) },
	}, map[string]lua.Value{"_NAME": lua.String("cmsgpack"), "_VERSION": lua.String("lua-cmsgpack 0.4.0")})
}

// MessagePack's first bytes. The short forms hold a size in their low bits.
// Each of the others is followed by the tags of its wider forms.
const (
	tagShortMap, tagShortArray, tagShortString = 0x80, 0x90, 0xa0
	tagNil, tagFalse, tagTrue                  = 0xc0, 0xc2, 0xc3
	tagFloat32, tagFloat64                     = 0xca, 0xcb
	tagUint8, tagInt8                          = 0xcc, 0xd0
	tagString8, tagArray16, tagMap16           = 0xd9, 0xdc, 0xde
	tagNegative                                = 0xe0
)

// packedDepth is the nesting at which cmsgpack writes nil for a table, which is how it ends a cycle.
const packedDepth = 16

type msgpackEncoder struct{ lua.Builder }

func packMessages(t *lua.Thread, a lua.Args) {
	a.Require(a.Len() > 0, -1, "MessagePack pack needs input.")
	e := msgpackEncoder{lua.Builder{Thread: t}}
	for _, value := range a.Values() {
		e.value(value, 0)
	}
	t.Push(e.Value())
}

// put writes a tag and the low bytes of a number.
func (e *msgpackEncoder) put(tag byte, n uint64, bytes int) {
	var item [9]byte
	binary.BigEndian.PutUint64(item[1:], n)
	item[8-bytes] = tag
	e.Thread.Spend(2)
	e.Add(string(item[8-bytes:]))
}

// unsigned writes a number in the narrowest form that holds it, starting from a tag whose form has so many bytes.
func (e *msgpackEncoder) unsigned(tag byte, bytes int, n uint64) {
	for ; n>>(8*bytes) != 0; bytes *= 2 {
		tag++
	}
	e.put(tag, n, bytes)
}

func (e *msgpackEncoder) value(value lua.Value, depth int) {
	switch v := value.(type) {
	case lua.Bool:
		if v {
			e.put(tagTrue, 0, 0)
		} else {
			e.put(tagFalse, 0, 0)
		}
	case lua.Number:
		e.number(v)
	case lua.String:
		if len(v) < 32 {
			e.put(tagShortString|byte(len(v)), 0, 0)
		} else {
			e.unsigned(tagString8, 1, uint64(len(v)))
		}
		e.Add(string(v))
	case *lua.Table:
		e.table(v, depth)
	default:
		e.put(tagNil, 0, 0)
	}
}

func (e *msgpackEncoder) number(n lua.Number) {
	switch whole := n.Int(); {
	case lua.Number(whole) != n && lua.Number(float32(n)) == n:
		e.put(tagFloat32, uint64(math.Float32bits(float32(n))), 4)
	case lua.Number(whole) != n:
		e.put(tagFloat64, n.Bits(), 8)
	case whole >= -32 && whole < 128:
		e.put(byte(whole), 0, 0)
	case whole > 0:
		e.unsigned(tagUint8, 1, uint64(whole))
	default:
		tag, bytes := byte(tagInt8), 1
		for ; whole>>(8*bytes-1) != -1; bytes *= 2 {
			tag++
		}
		e.put(tag, uint64(whole), bytes)
	}
}

func (e *msgpackEncoder) table(table *lua.Table, depth int) {
	if depth == packedDepth {
		e.put(tagNil, 0, 0)
		return
	}
	t := e.Thread
	largest, count := indexRange(t, table)
	if largest == lua.Number(count) {
		e.size(tagShortArray, tagArray16, count)
		for i := range count {
			e.value(t.Get(table, lua.Number(i+1)), depth+1)
		}
		return
	}
	e.size(tagShortMap, tagMap16, countPairs(t, table))
	for key, value := t.Next(table, nil); key != nil; key, value = t.Next(table, key) {
		e.value(key, depth+1)
		e.value(value, depth+1)
	}
}

func (e *msgpackEncoder) size(shortTag, tag16 byte, count int) {
	if count < 16 {
		e.put(shortTag|byte(count), 0, 0)
	} else {
		e.unsigned(tag16, 2, uint64(count))
	}
}
