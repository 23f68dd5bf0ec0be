package stream

import (
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"raftlist/fsm/undo"
)

// entryCost is charged for each entry, beside its body.
const entryCost = 32

// bounded is a chunk and an id that is at least its last, and lower than the next chunk's first.
type bounded struct {
	bound entryID
	*chunk
}

// entries is a stream's entries by id. How they are cut into chunks shows in no result. No chunk is empty.
type entries struct {
	chunks *btree.BTreeG[bounded]
	owner  *owner
	length int
	// bytes is the memory that they are charged for.
	bytes int64
	log   *undo.Log
}

func newTree[T any](less func(a, b T) bool) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
}

func newEntries() entries {
	return entries{chunks: newTree(func(a, b bounded) bool { return a.bound.before(b.bound) }), owner: new(owner)}
}

// clone takes constant time. From now on, each side copies a chunk before changing it.
func (e *entries) clone() entries {
	e.owner = new(owner)
	return entries{chunks: e.chunks.Copy(), owner: new(owner), length: e.length, bytes: e.bytes}
}

// firstID is zero if there are no entries, as is lastID.
func (e *entries) firstID() entryID {
	if b, found := e.chunks.Min(); found {
		return b.slots[0].id
	}
	return entryID{}
}

func (e *entries) lastID() entryID {
	if b, found := e.chunks.Max(); found {
		return b.slots[len(b.slots)-1].id
	}
	return entryID{}
}

// chunkFor returns the only chunk that can have an id, unless that is above every bound.
func (e *entries) chunkFor(id entryID) (b bounded, found bool) {
	if last, found := e.chunks.Max(); found && !id.before(last.slots[0].id) {
		return last, !last.bound.before(id) // Most work is at this end.
	}
	e.chunks.Ascend(bounded{bound: id}, func(first bounded) bool {
		b, found = first, true
		return false
	})
	return b, found
}

func (e *entries) locate(id entryID) (b bounded, at int, found bool) {
	if b, found = e.chunkFor(id); found {
		at = b.countBefore(id)
		found = at < len(b.slots) && b.slots[at].id == id
	}
	return b, at, found
}

// get returns an entry's body, or nil.
func (e *entries) get(id entryID) body {
	if b, at, found := e.locate(id); found {
		return b.body(b.slots[at])
	}
	return nil
}

// ascend yields the entries in a span. They must not change meanwhile.
func (e *entries) ascend(s span) iter.Seq2[entryID, body] {
	return func(yield func(entryID, body) bool) {
		e.chunks.Ascend(bounded{bound: s.first}, func(b bounded) bool {
			for _, each := range b.slots[b.countBefore(s.first):] {
				if s.last.before(each.id) || !yield(each.id, b.body(each)) {
					return false
				}
			}
			return true
		})
	}
}

// descend is ascend from the last to the first.
func (e *entries) descend(s span) iter.Seq2[entryID, body] {
	return func(yield func(entryID, body) bool) {
		start, found := e.chunkFor(s.last)
		if !found {
			start.bound = maxID
		}
		e.chunks.Descend(start, func(b bounded) bool {
			for _, each := range slices.Backward(b.slots[:b.countUpTo(s.last)]) {
				if each.id.before(s.first) || !yield(each.id, b.body(each)) {
					return false
				}
			}
			return true
		})
	}
}

// own returns a chunk that may be changed in place of b's.
func (e *entries) own(b bounded) *chunk {
	if b.owner != e.owner {
		b.chunk = b.pack(b.slots, e.owner)
		e.chunks.Set(b)
	}
	return b.chunk
}

// insert adds an entry with a new id, and returns its body for the caller to fill. It records nothing.
// Only undoing puts one anywhere but at the end.
func (e *entries) insert(id entryID, size int) body {
	e.length++
	e.bytes += int64(entryCost + size)
	c := e.roomFor(id, size)
	return c.insert(c.countBefore(id), id, size)
}

func (e *entries) roomFor(id entryID, size int) *chunk {
	b, found := e.chunkFor(id)
	switch {
	case !found:
		return e.startChunk(maxID)
	case b.hasRoom(size):
		return e.own(b)
	}
	switch at := b.countBefore(id); at {
	case 0:
		return e.startChunk(b.slots[0].id.previous())
	case len(b.slots):
		e.seal(b)
		next := e.startChunk(b.bound)
		if size < b.live && b.live <= chunkBytes { // Entries tend to be alike, so the next chunk will be like this one.
			next.slots, next.data = make([]slot, 0, len(b.slots)), make([]byte, 0, b.live)
		}
		return next
	default:
		e.chunks.Set(bounded{b.slots[at].id.previous(), b.pack(b.slots[:at], e.owner)})
		e.chunks.Set(bounded{b.bound, b.pack(b.slots[at:], e.owner)})
		return e.roomFor(id, size)
	}
}

func (e *entries) startChunk(bound entryID) *chunk {
	c := &chunk{owner: e.owner}
	e.chunks.Set(bounded{bound, c})
	return c
}

// seal files a full chunk under its last id, without the room that it did not use.
func (e *entries) seal(b bounded) {
	if b.live <= chunkBytes && cap(b.data) > b.live+b.live/4 {
		b.chunk = b.pack(b.slots, e.owner)
	}
	b.bound = b.slots[len(b.slots)-1].id
	e.chunks.Set(b)
}

// cut takes count entries out of a chunk, from an index on. It records nothing.
func (e *entries) cut(b bounded, at, count int) {
	gone := b.live
	if count == len(b.slots) {
		e.chunks.Delete(b)
	} else {
		c := e.own(b)
		c.remove(at, count)
		gone -= c.live
	}
	e.length -= count
	e.bytes -= int64(count*entryCost + gone)
}

// remove removes an entry, and reports whether there was one.
func (e *entries) remove(id entryID) bool {
	b, at, found := e.locate(id)
	if found {
		if e.log != nil {
			e.log.Add(e.lossOf(b, b.slots[at]), int(b.slots[at].size))
		}
		e.cut(b, at, 1)
	}
	return found
}

// trim removes at most so many of the first entries, and none above an id. It returns how many.
func (e *entries) trim(most int, upTo entryID) (removed int) {
	before := e.bytes
	for removed < most && e.length > 0 {
		b, _ := e.chunks.Min()
		count := min(most-removed, b.countUpTo(upTo))
		if count == 0 {
			break
		}
		if e.log != nil {
			e.noteTrim(b, count)
		}
		e.cut(b, 0, count)
		removed += count
	}
	if e.log != nil && removed > 0 { // The changes that were recorded depend on the chunks, so the charge cannot follow them.
		e.log.Bytes += undo.ChangeCost + before - e.bytes
		e.log.Steps += min(removed, chunkEntries)*searchSteps + int((before-e.bytes)/trimmedBytesPerStep)
	}
	return removed
}

func (e *entries) noteTrim(b bounded, count int) {
	if count == len(b.slots) {
		e.log.AddUncharged(undo.Change{Target: &lostChunk{e, b}})
		return
	}
	for _, s := range b.slots[:count] {
		e.log.AddUncharged(e.lossOf(b, s))
	}
}

// changeAt is a change that remembers an id, which idOf gives back.
func changeAt(target undo.Target, id entryID) undo.Change {
	return undo.Change{Target: target, Index: int(id.ms), Number: id.seq}
}

func idOf(change *undo.Change) entryID { return entryID{uint64(change.Index), change.Number} }

func (e *entries) lossOf(b bounded, s slot) undo.Change {
	change := changeAt((*lostEntry)(e), s.id)
	change.Text = undo.Share(b.body(s))
	return change
}

type lostEntry entries

func (l *lostEntry) Revert(change *undo.Change) {
	copy((*entries)(l).insert(idOf(change), len(change.Text)), change.Text)
}

// lostChunk was the first. However the rest is cut by now, its bound is still below all of that.
type lostChunk struct {
	from *entries
	bounded
}

func (l *lostChunk) Revert(*undo.Change) {
	l.from.chunks.Set(l.bounded)
	l.from.length += len(l.slots)
	l.from.bytes += int64(len(l.slots)*entryCost + l.live)
}
