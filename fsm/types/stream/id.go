package stream

import (
	"bytes"
	"math"
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/number"
)

const errBadID = "ERR Invalid stream ID specified as stream command argument"

// entryID names an entry, and orders it. No entry has the zero id.
type entryID struct{ ms, seq uint64 }

var maxID = entryID{math.MaxUint64, math.MaxUint64}

// maxIDBytes is the length of the longest id, spelled out.
const maxIDBytes = 41

func (a entryID) before(b entryID) bool { return a.ms < b.ms || a.ms == b.ms && a.seq < b.seq }

func (a entryID) isZero() bool { return a == entryID{} }

func (a entryID) position() command.Position { return command.Position{Major: a.ms, Minor: a.seq} }

// next wraps around after maxID.
func (a entryID) next() entryID {
	if a.seq++; a.seq == 0 {
		a.ms++
	}
	return a
}

// previous wraps around before zero.
func (a entryID) previous() entryID {
	if a.seq--; a.seq == math.MaxUint64 {
		a.ms--
	}
	return a
}

func (a entryID) appendTo(text []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(text, a.ms, 10), '-'), a.seq, 10)
}

func writeID(c *command.Call, id entryID) {
	var room [maxIDBytes]byte
	c.Out.Bulk(id.appendTo(room[:0]))
}

// upToNul is what Redis sees of an argument where it treats that as a C string.
func upToNul(arg []byte) []byte {
	text, _, _ := bytes.Cut(arg, []byte{0})
	return text
}

// cutID reads the milliseconds of an id, and returns what follows the dash, or nil if there is none.
func cutID(arg []byte) (ms uint64, rest []byte, ok bool) {
	const longest = 127
	if len(arg) > longest {
		return 0, nil, false
	}
	first, rest, _ := bytes.Cut(upToNul(arg), []byte("-"))
	ms, ok = number.Unsigned(first)
	return ms, rest, ok
}

// parseID takes missingSeq for an id that has only milliseconds.
func parseID(arg []byte, missingSeq uint64) (entryID, bool) {
	ms, rest, ok := cutID(arg)
	if !ok || rest == nil {
		return entryID{ms, missingSeq}, ok
	}
	seq, ok := number.Unsigned(rest)
	return entryID{ms, seq}, ok
}

// readID answers with an error if the argument is no id.
func readID(c *command.Call, arg []byte) (entryID, bool) { return readPartialID(c, arg, 0) }

func readPartialID(c *command.Call, arg []byte, missingSeq uint64) (entryID, bool) {
	c.Weigh(idSteps)
	id, ok := parseID(arg, missingSeq)
	if !ok {
		c.Out.Error(errBadID)
	}
	return id, ok
}

func readIDs(c *command.Call, args [][]byte) (ids []entryID, ok bool) {
	ids = make([]entryID, len(args))
	for i, arg := range args {
		if ids[i], ok = readID(c, arg); !ok {
			return nil, false
		}
	}
	return ids, true
}

// readBound also takes - and + for the ends.
func readBound(c *command.Call, arg []byte, missingSeq uint64) (entryID, bool) {
	switch string(arg) {
	case "-":
		return entryID{}, true
	case "+":
		return maxID, true
	}
	return readPartialID(c, arg, missingSeq)
}

func isExclusive(bound []byte) bool { return len(bound) > 1 && bound[0] == '(' }

// readStart returns the first id of a range.
func readStart(c *command.Call, arg []byte) (entryID, bool) {
	if !isExclusive(arg) {
		return readBound(c, arg, 0)
	}
	id, ok := readID(c, arg[1:])
	if ok && id == maxID {
		c.Out.Error("ERR invalid start ID for the interval")
		return id, false
	}
	return id.next(), ok
}

// readEnd returns the last id of a range.
func readEnd(c *command.Call, arg []byte) (entryID, bool) {
	if !isExclusive(arg) {
		return readBound(c, arg, math.MaxUint64)
	}
	id, ok := readPartialID(c, arg[1:], math.MaxUint64)
	if ok && id.isZero() {
		c.Out.Error("ERR invalid end ID for the interval")
		return id, false
	}
	return id.previous(), ok
}

// span is the ids from first to last, both included.
type span struct{ first, last entryID }

var everything = span{last: maxID}

// after is the span of the ids above one.
func after(id entryID) span {
	if id == maxID {
		return span{first: maxID}
	}
	return span{id.next(), maxID}
}

func readSpan(c *command.Call, start, end []byte) (s span, ok bool) {
	if s.first, ok = readStart(c, start); ok {
		s.last, ok = readEnd(c, end)
	}
	return s, ok
}
