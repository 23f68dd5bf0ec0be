package stream

import (
	"encoding/binary"
	"math/bits"
	"sort"

	"raftlist/fsm/block"
)

// table is a block's content, which is searched in place: the number of entries,
// a row for each with its id and the end of its body, and then the bodies.
type table []byte

const (
	countBytes = 4
	rowBytes   = 20
)

// writeBlock returns a block with the entries of adjacent runs.
func writeBlock(store block.Store, runs []run) *sealed {
	s := &sealed{first: runs[0].firstID(), last: runs[len(runs)-1].lastID()}
	for _, r := range runs {
		s.length, s.bytes = s.length+r.length(), s.bytes+r.bytes()
	}
	end := countBytes + s.length*rowBytes
	rows := binary.LittleEndian.AppendUint32(make([]byte, 0, end), uint32(s.length))
	pieces := make([][]byte, 1, 1+s.length)
	for _, r := range runs {
		r.scan(everything, upwards, func(id entryID, b body) bool {
			end += len(b)
			rows = binary.LittleEndian.AppendUint64(rows, id.ms)
			rows = binary.LittleEndian.AppendUint64(rows, id.seq)
			rows = binary.LittleEndian.AppendUint32(rows, uint32(end))
			pieces = append(pieces, b)
			return true
		})
	}
	pieces[0] = rows
	s.Block = block.Write(store, pieces)
	return s
}

func (t table) rows() int { return int(binary.LittleEndian.Uint32(t)) }

func (t table) id(row int) entryID {
	at := countBytes + row*rowBytes
	return entryID{binary.LittleEndian.Uint64(t[at:]), binary.LittleEndian.Uint64(t[at+8:])}
}

func (t table) end(row int) uint32 { return binary.LittleEndian.Uint32(t[countBytes+row*rowBytes+16:]) }

func (t table) start(row int) uint32 {
	if row == 0 {
		return uint32(countBytes + t.rows()*rowBytes)
	}
	return t.end(row - 1)
}

func (t table) body(row int) body { return body(t[t.start(row):t.end(row):t.end(row)]) }

// within returns the rows whose ids are in a span, from the first up to but without the second.
func (t table) within(s span) (from, to int) {
	from = sort.Search(t.rows(), func(row int) bool { return !t.id(row).before(s.first) })
	return from, from + sort.Search(t.rows()-from, func(n int) bool { return s.last.before(t.id(from + n)) })
}

// rowSet has a bit for each row up to its highest member.
type rowSet []uint64

func (s rowSet) has(row int) bool { return row/64 < len(s) && s[row/64]>>(row%64)&1 != 0 }

// flipped returns a copy that differs in one row.
func (s rowSet) flipped(row int) rowSet {
	other := make(rowSet, max(len(s), row/64+1))
	copy(other, s)
	other[row/64] ^= 1 << (row % 64)
	return other
}

func (s rowSet) countBelow(row int) (count int) {
	for _, word := range s[:min(row/64, len(s))] {
		count += bits.OnesCount64(word)
	}
	if row/64 < len(s) {
		count += bits.OnesCount64(s[row/64] & (1<<(row%64) - 1))
	}
	return count
}

// sealed is the entries that remain of a block. It never changes, so clones and undo logs share it.
type sealed struct {
	block.Block
	first, last entryID
	length      int
	// bytes is what the entries are charged, and deletedBytes what the deleted ones were.
	bytes, deletedBytes int64
	deleted             rowSet
}

func (s *sealed) table() table { return s.Read() }

// find returns the row of an id, which may have been deleted.
func (s *sealed) find(id entryID) (t table, row int, found bool) {
	t = s.table()
	row, to := t.within(span{id, id})
	return t, row, row < to
}

func (s *sealed) get(id entryID) body {
	if id.before(s.first) || s.last.before(id) {
		return nil
	}
	if t, row, found := s.find(id); found && !s.deleted.has(row) {
		return t.body(row)
	}
	return nil
}

func (s *sealed) countIn(within span) int {
	from, to := s.table().within(within)
	return to - from - s.deleted.countBelow(to) + s.deleted.countBelow(from)
}

func (s *sealed) scan(within span, d direction, yield func(entryID, body) bool) bool {
	t := s.table()
	from, to := t.within(within)
	for n := range to - from {
		if row := d.nth(n, from, to); !s.deleted.has(row) && !yield(t.id(row), t.body(row)) {
			return false
		}
	}
	return true
}

// without deletes an entry, which must exist and not be the only one.
func (s *sealed) without(id entryID) *sealed {
	t, row, _ := s.find(id)
	rest := s.flipped(t, row, -1)
	switch id {
	case s.first:
		for rest.deleted.has(row) {
			row++
		}
		rest.first = t.id(row)
	case s.last:
		for rest.deleted.has(row) {
			row--
		}
		rest.last = t.id(row)
	}
	return rest
}

// flipped deletes a row or brings it back, which changes the length by -1 or 1.
func (s *sealed) flipped(t table, row, change int) *sealed {
	other, bytes := *s, int64(change*(entryCost+len(t.body(row))))
	other.deleted, other.length = s.deleted.flipped(row), s.length+change
	other.bytes, other.deletedBytes = s.bytes+bytes, s.deletedBytes-bytes
	return &other
}

// isWorn reports whether a quarter of the block has been deleted.
func (s *sealed) isWorn() bool { return 3*s.deletedBytes > s.bytes }

// chunks returns copies of the entries.
func (s *sealed) chunks(owner *owner) (chunks []*chunk) {
	t := s.table()
	view := chunk{data: t}
	for row := range t.rows() {
		if s.deleted.has(row) {
			continue
		}
		size := len(t.body(row))
		if len(view.slots) > 0 && !view.hasRoom(size) {
			chunks = append(chunks, view.pack(view.slots, owner))
			view.slots, view.live = view.slots[:0], 0
		}
		view.slots, view.live = append(view.slots, slot{t.id(row), t.start(row), uint32(size)}), view.live+size
	}
	return append(chunks, view.pack(view.slots, owner))
}
