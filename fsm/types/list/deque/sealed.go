package deque

import (
	"encoding/binary"

	"raftlist/fsm/block"
)

const (
	// A block is a run of records, and then the offset of every stride-th, in offsetBytes each.
	stride      = 8
	offsetBytes = 4
	// The slots of a sealed chunk must fit an offset.
	_ offset = block.MaxBytes / ElementCost
)

// sealed is the elements of a chunk that has them in a block. It never changes.
type sealed struct {
	block.Block
	count int
}

// opened is a block's content.
type opened struct{ records, offsets []byte }

func (s *sealed) open() opened {
	content := s.Read()
	end := s.recordBytes()
	return opened{content[:end], content[end:]}
}

func (s *sealed) recordBytes() int { return int(s.Bytes) - (s.count+stride-1)/stride*offsetBytes }

func (o opened) value(slot int) (value []byte) {
	records := o.records[binary.LittleEndian.Uint32(o.offsets[slot/stride*offsetBytes:]):]
	for range slot%stride + 1 {
		value, records = nextRecord(records)
	}
	return value
}

func nextRecord(records []byte) (value, rest []byte) {
	size, header := binary.Uvarint(records)
	end := header + int(size)
	return records[header:end:end], records[end:]
}

// blockBuilder gathers the elements of one sealed chunk.
type blockBuilder struct {
	pieces             [][]byte
	offsets            []byte
	marks              []mark
	count, recordBytes int
	payload            int32
}

// add takes some records, which must not change until finish.
func (b *blockBuilder) add(records []byte) {
	b.pieces = append(b.pieces, records)
	for len(records) > 0 {
		if b.count%stride == 0 {
			b.offsets = binary.LittleEndian.AppendUint32(b.offsets, uint32(b.recordBytes))
		}
		value, rest := nextRecord(records)
		b.count, b.recordBytes, b.payload = b.count+1, b.recordBytes+len(records)-len(rest), b.payload+int32(len(value))
		records = rest
	}
}

func (b *blockBuilder) addChunk(c *chunk) {
	for _, m := range c.marks {
		b.marks = append(b.marks, mark{offset(b.count + c.slotOf(m)), m.tag})
	}
	b.add(c.allRecords())
}

func (b *blockBuilder) finish(store block.Store, position int) chunk {
	written := block.Write(store, append(b.pieces, b.offsets))
	return chunk{sealed: &sealed{written, b.count}, marks: b.marks, position: position, payload: b.payload, shared: true}
}

// allRecords reads the block, if there is one.
func (c *chunk) allRecords() []byte {
	if c.sealed != nil {
		return c.sealed.open().records
	}
	return c.records.items()
}

// sealedWithout returns a sealed chunk less some slots, given in rising order. It is sealed too, unless little is left.
func (c *chunk) sealedWithout(slots []int) chunk {
	var b blockBuilder
	for slot, records := 0, c.allRecords(); len(records) > 0; slot++ {
		_, rest := nextRecord(records)
		if len(slots) > 0 && slots[0] == slot {
			slots = slots[1:]
		} else {
			if tag := c.tag(slot); tag != 0 {
				b.marks = append(b.marks, mark{offset(b.count), tag})
			}
			b.add(records[:len(records)-len(rest)])
		}
		records = rest
	}
	if b.recordBytes >= largeBytes {
		return b.finish(c.sealed.Store, c.position)
	}
	kept := chunk{position: c.position}
	for slot, record := range b.pieces {
		value, _ := nextRecord(record)
		kept.insert(slot, value, takeTag(&b.marks, slot))
	}
	return kept
}

// takeTag goes through the marks of a sealed chunk, for each slot in turn.
func takeTag(marks *[]mark, slot int) (tag uint64) {
	if rest := *marks; len(rest) > 0 && int(rest[0].start) == slot {
		tag, *marks = rest[0].tag, rest[1:]
	}
	return tag
}
