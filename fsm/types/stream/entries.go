package stream

import (
	"iter"

	"github.com/tidwall/btree"

	"raftlist/fsm/undo"
)

const (
	// entryCost is charged for each entry, beside its body.
	entryCost = 32
	// readAheadBytes of blocks are expected ahead of a reader.
	readAheadBytes = 1 << 20
	// readAheadRuns bounds the search for them.
	readAheadRuns = 8
)

// entries is a stream's entries by id. How they are cut into runs, and which are sealed, shows in no result.
type entries struct {
	runs *btree.BTreeG[run]
	// unsealed has the runs that are in memory. It is nil until one is sealed.
	unsealed *btree.BTreeG[run]
	owner    *owner
	length   int
	// bytes is what they are charged, and sealedBytes the part for the sealed ones.
	bytes, sealedBytes int64
	log                *undo.Log
	// addedBytes were added since the log was set, and have not been charged to it.
	addedBytes int64
}

func newTree[T any](less func(a, b T) bool) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
}

func newEntries() entries {
	return entries{runs: newTree(func(a, b run) bool { return a.bound.before(b.bound) }), owner: new(owner)}
}

// clone takes constant time. From now on, each side copies a chunk before changing it.
func (e *entries) clone() entries {
	e.owner = new(owner)
	other := entries{runs: e.runs.Copy(), owner: new(owner), length: e.length, bytes: e.bytes, sealedBytes: e.sealedBytes}
	if e.unsealed != nil {
		other.unsealed = e.unsealed.Copy()
	}
	return other
}

// file puts a run in the index. Only a chunk may take the place of one with the same bound.
func (e *entries) file(r run) {
	switch {
	case r.sealed != nil:
		if e.sealedBytes += r.bytes(); e.unsealed == nil {
			e.unsealed = e.runs.Copy()
		}
	case e.unsealed != nil:
		e.unsealed.Set(r)
	}
	e.runs.Set(r)
}

func (e *entries) unfile(r run) {
	switch {
	case r.sealed != nil:
		e.sealedBytes -= r.bytes()
	case e.unsealed != nil:
		e.unsealed.Delete(r)
	}
	e.runs.Delete(r)
}

// firstID is zero if there are no entries, as is lastID.
func (e *entries) firstID() entryID {
	if r, found := e.runs.Min(); found {
		return r.firstID()
	}
	return entryID{}
}

func (e *entries) lastID() entryID {
	if r, found := e.runs.Max(); found {
		return r.lastID()
	}
	return entryID{}
}

// runFor returns the only run that can have an id, unless that is above every bound.
func (e *entries) runFor(id entryID) (r run, found bool) {
	if last, found := e.runs.Max(); found && !id.before(last.firstID()) {
		return last, !last.bound.before(id) // Most work is at this end.
	}
	e.runs.Ascend(run{bound: id}, func(first run) bool {
		r, found = first, true
		return false
	})
	return r, found
}

// beyond visits the runs on one side of a run, the nearest first. That need not be filed.
func (e *entries) beyond(r run, d direction, visit func(run) bool) {
	others := func(other run) bool { return other.bound == r.bound || visit(other) }
	if d == downwards {
		e.runs.Descend(r, others)
	} else {
		e.runs.Ascend(r, others)
	}
}

// neighbour returns the zero run if there is none.
func (e *entries) neighbour(r run, d direction) (next run) {
	e.beyond(r, d, func(nearest run) bool {
		next = nearest
		return false
	})
	return next
}

// overlapping visits the runs whose ids reach into a span.
func (e *entries) overlapping(s span, d direction, visit func(run) bool) {
	if d == upwards {
		e.runs.Ascend(run{bound: s.first}, func(r run) bool { return r.lastID().before(s.first) || r.overlaps(s) && visit(r) })
		return
	}
	start, found := e.runFor(s.last)
	if !found {
		start.bound = maxID
	}
	e.runs.Descend(start, func(r run) bool { return s.last.before(r.firstID()) || r.overlaps(s) && visit(r) })
}

func (e *entries) has(id entryID) bool {
	r, found := e.runFor(id)
	return found && r.has(id)
}

// get returns an entry's body, or nil. Like all bodies that are handed out, it must be copied to be kept.
func (e *entries) get(id entryID) body {
	if r, found := e.runFor(id); found {
		return r.get(id)
	}
	return nil
}

// scan yields the entries in a span. They must not change meanwhile.
func (e *entries) scan(s span, d direction, yield func(entryID, body) bool) {
	e.overlapping(s, d, func(r run) bool {
		// A reader in order enters each block at its edge, which one that jumps about rarely does.
		if r.sealed != nil && (d == upwards && !r.firstID().before(s.first) || d == downwards && !s.last.before(r.lastID())) {
			e.readAhead(r, s, d)
		}
		return r.scan(s, d, yield)
	})
}

func (e *entries) ascend(s span) iter.Seq2[entryID, body] {
	return func(yield func(entryID, body) bool) { e.scan(s, upwards, yield) }
}

// readAhead expects the blocks that follow a run within a span.
func (e *entries) readAhead(r run, s span, d direction) {
	var bytes, runs int64
	e.beyond(r, d, func(next run) bool {
		if !next.overlaps(s) {
			return false
		}
		if next.sealed != nil {
			next.sealed.Expect()
		}
		bytes, runs = bytes+next.bytes(), runs+1
		return bytes < readAheadBytes && runs < readAheadRuns
	})
}

// countIn counts the entries in a span, up to a limit.
func (e *entries) countIn(s span, most int) (count int) {
	e.overlapping(s, upwards, func(r run) bool {
		count += r.countIn(s)
		return count < most
	})
	return min(count, most)
}

// exceeds reports whether the first so many entries of a span are charged more than a limit. It reads at most two blocks.
func (e *entries) exceeds(s span, d direction, most int, limit int64) bool {
	if e.bytes <= limit {
		return false
	}
	e.overlapping(s, d, func(r run) bool {
		if r.isWithin(s) && r.length() <= most {
			most, limit = most-r.length(), limit-r.bytes()
		} else {
			r.scan(s, d, func(_ entryID, b body) bool {
				most, limit = most-1, limit-int64(entryCost+len(b))
				return most > 0
			})
		}
		return most > 0 && limit >= 0
	})
	return limit < 0
}
