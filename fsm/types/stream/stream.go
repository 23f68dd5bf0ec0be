// Package stream is the stream type: entries under rising ids, and the consumer groups that share them out.
package stream

import (
	"math"

	"github.com/tidwall/btree"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

// Kind is the number by which snapshots know a stream.
const Kind keyspace.Kind = 7

// streamCost is charged for a stream, beside its entries and groups.
const streamCost = 512

// counters is what a stream remembers of entries that it may no longer have.
type counters struct {
	// last is the id that a new entry must exceed.
	last entryID
	// maxDeleted is the highest id that XDEL has removed.
	maxDeleted entryID
	added      int64
}

type stream struct {
	entries
	counters
	groups     btree.Map[string, *group]
	groupBytes int64
	// returned counts the entries that were put back, in all groups.
	returned int
	// consumers counts those of all groups.
	consumers int
}

var _ keyspace.Sealable = (*stream)(nil)

func newStream() *stream { return &stream{entries: newEntries()} }

func (*stream) Kind() keyspace.Kind { return Kind }

func (*stream) TypeName() string { return "stream" }

// Lasts implements keyspace.Lasting.
func (*stream) Lasts() {}

// Len is the number of entries.
func (s *stream) Len() int { return s.length }

// Bytes is what the stream is charged, in memory and on disk together.
func (s *stream) Bytes() int64 { return streamCost + s.bytes + s.groupBytes }

// Overhead implements keyspace.Padded. The trees of pending entries do not shrink.
func (s *stream) Overhead() int64 {
	const groupBytes, consumerBytes = 1536, 512
	return int64(s.groups.Len()*groupBytes + s.consumers*consumerBytes)
}

// Clone returns, in constant time, a copy that shares no later change with the original.
func (s *stream) Clone() keyspace.Value {
	return &stream{entries: s.clone(), counters: s.counters, groups: *s.groups.Copy(), groupBytes: s.groupBytes, returned: s.returned, consumers: s.consumers}
}

// Record has every change from now on added to a log, or to none if that is nil.
func (s *stream) Record(log *undo.Log) { s.log, s.addedBytes = log, 0 }

// Last implements wait.Log.
func (s *stream) Last() command.Position { return s.lastID().position() }

// Unread implements wait.Log.
func (s *stream) Unread(name string) (count int, exists bool) {
	g, exists := s.groups.Get(name)
	if !exists || !s.hasUnread(g) {
		return 0, exists
	}
	lag, _ := s.lag(g)
	return int(min(max(lag, 1), math.MaxInt32)), true
}

func (s *stream) hasUnread(g *group) bool { return g.returned.Len() > 0 || g.last.before(s.lastID()) }

// add appends an entry whose id is above the last.
func (s *stream) add(id entryID, texts [][]byte) {
	size := bodyBytes(texts)
	if s.log != nil {
		s.log.Add(changeAt((*addition)(s), s.last), 0)
		s.addedBytes += int64(entryCost + size)
	}
	s.insert(id, size).fill(texts)
	s.last = id
	s.added++
}

type addition stream

func (a *addition) Revert(change *undo.Change) {
	a.remove(a.last)
	a.last = idOf(change)
	a.added--
}

func (s *stream) setCounters(to counters) {
	if was := s.counters; s.log != nil {
		s.log.AddFunc(func() { s.counters = was }, 0)
	}
	s.counters = to
}

// unknown stands for a number of entries that deletions have made impossible to tell.
const unknown = -1

// hasGapFrom reports whether an entry at or above an id may have been deleted.
func (s *stream) hasGapFrom(id entryID) bool {
	return s.length > 0 && !s.maxDeleted.isZero() && !s.maxDeleted.before(id)
}

// addedUpTo is how many entries were ever added up to an id, or unknown. It knows in the same cases as Redis.
func (s *stream) addedUpTo(id entryID) int64 {
	first := s.firstID()
	switch {
	case s.added == 0 || s.length == 0 && !s.last.before(id):
		return s.added
	case !id.isZero() && id.before(s.maxDeleted):
		return unknown
	case id == s.last:
		return s.added
	case s.last.before(id) || s.hasGapFrom(first) || first.before(id):
		return unknown
	case id == first:
		return s.added - int64(s.length) + 1
	}
	return s.added - int64(s.length)
}

// advanced returns a group's cursor once it has read the next entry. first is the stream's firstID.
func (s *stream) advanced(from cursor, next, first entryID) cursor {
	switch {
	case from.read != unknown && !from.last.before(first) && !s.hasGapFrom(from.last):
		return cursor{next, from.read + 1}
	case s.added != 0:
		return cursor{next, s.addedUpTo(next)}
	}
	return cursor{next, from.read}
}

// lag is how many entries a group has yet to read.
func (s *stream) lag(g *group) (lag int64, known bool) {
	read := g.read
	switch first := s.firstID(); {
	case s.added == 0 || s.length == 0:
		return 0, true
	case g.last.before(first) && s.maxDeleted.before(first):
		return int64(s.length), true
	case read == unknown || s.hasGapFrom(g.last):
		if read = s.addedUpTo(g.last); read == unknown {
			return 0, false
		}
	}
	return s.added - read + int64(g.returned.Len()), true
}
