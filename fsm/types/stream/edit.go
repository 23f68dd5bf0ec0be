package stream

import (
	"raftlist/fsm/block"
	"raftlist/fsm/undo"
)

// own returns a chunk that may be changed in place of r's.
func (e *entries) own(r run) *chunk {
	if r.chunk.owner != e.owner {
		r.chunk = r.chunk.pack(r.chunk.slots, e.owner)
		e.file(r)
	}
	return r.chunk
}

// insert adds an entry with a new id, and returns its body for the caller to fill. It records nothing.
// Only undoing puts one anywhere but at the end.
func (e *entries) insert(id entryID, size int) body {
	c := e.roomFor(id, size)
	e.length++
	e.bytes += int64(entryCost + size)
	return c.insert(c.countBefore(id), id, size)
}

func (e *entries) roomFor(id entryID, size int) *chunk {
	r, found := e.runFor(id)
	c := r.chunk
	switch {
	case !found:
		return e.startChunk(maxID)
	case c != nil && c.hasRoom(size):
		return e.own(r)
	case id.before(r.firstID()):
		return e.startChunk(r.firstID().previous())
	case c == nil:
		e.unseal(r)
	case r.lastID().before(id):
		e.closeChunk(r)
		next := e.startChunk(r.bound)
		if size < c.live && c.live <= chunkBytes { // Entries tend to be alike, so the next chunk will be like this one.
			next.slots, next.data = make([]slot, 0, len(c.slots)), make([]byte, 0, c.live)
		}
		return next
	default:
		at := c.countBefore(id)
		e.file(run{bound: c.slots[at].id.previous(), chunk: c.pack(c.slots[:at], e.owner)})
		e.file(run{bound: r.bound, chunk: c.pack(c.slots[at:], e.owner)})
	}
	return e.roomFor(id, size)
}

func (e *entries) startChunk(bound entryID) *chunk {
	c := &chunk{owner: e.owner}
	e.file(run{bound: bound, chunk: c})
	return c
}

// closeChunk files a chunk under its last id, without the room that it did not use.
func (e *entries) closeChunk(r run) {
	e.unfile(r)
	if c := r.chunk; c.live <= chunkBytes && cap(c.data) > c.live+c.live/4 {
		r.chunk = c.pack(c.slots, e.owner)
	}
	r.bound = r.lastID()
	e.file(r)
}

// addRun and dropRun record nothing, and nor does cut.
func (e *entries) addRun(r run) {
	e.file(r)
	e.length, e.bytes = e.length+r.length(), e.bytes+r.bytes()
}

func (e *entries) dropRun(r run) {
	e.unfile(r)
	e.length, e.bytes = e.length-r.length(), e.bytes-r.bytes()
}

// cut takes count entries out of a chunk, from an index on, but not all.
func (e *entries) cut(r run, at, count int) {
	before := r.bytes()
	r.chunk = e.own(r)
	r.chunk.remove(at, count)
	e.length, e.bytes = e.length-count, e.bytes-before+r.bytes()
}

// remove removes an entry, and reports whether there was one.
func (e *entries) remove(id entryID) bool {
	r, found := e.runFor(id)
	if !found || !r.has(id) {
		return false
	}
	if e.log != nil {
		loss := e.lossOf(r, id, r.get(id))
		e.log.Add(loss, len(loss.Text))
	}
	switch {
	case r.length() == 1:
		e.dropRun(r)
		e.closeGap(r)
	case r.sealed == nil:
		e.cut(r, r.chunk.countBefore(id), 1)
	default:
		rest := r.sealed.without(id)
		e.dropRun(r)
		if e.addRun(rest.run()); rest.isWorn() {
			e.unseal(rest.run())
		}
	}
	return true
}

// trim removes at most so many of the first entries, and none above an id. It returns how many.
func (e *entries) trim(most int, upTo entryID) (removed int) {
	before := e.bytes
	for removed < most && e.length > 0 {
		r, _ := e.runs.Min()
		count := min(most-removed, r.countIn(span{last: upTo}))
		if count == 0 {
			break
		}
		if r.sealed != nil && count < r.length() { // The trims that follow then need no block.
			e.readAhead(r, everything, upwards)
			e.unseal(r)
			continue
		}
		e.trimRun(r, count)
		removed += count
	}
	if e.log != nil && removed > 0 {
		e.chargeTrim(removed, before-e.bytes)
	}
	return removed
}

func (e *entries) trimRun(r run, count int) {
	if count == r.length() {
		if e.dropRun(r); e.log != nil {
			e.log.AddUncharged(undo.Change{Target: &lostRun{e, r}})
		}
		return
	}
	if e.log != nil {
		for _, s := range r.chunk.slots[:count] {
			e.log.AddUncharged(e.lossOf(r, s.id, r.chunk.body(s)))
		}
	}
	e.cut(r, 0, count)
}

// chargeTrim cannot go by the changes that were recorded, since they depend on the runs. What was added
// on trial counts in full: a stream that is trimmed as fast as it grows is never long enough to be sealed.
func (e *entries) chargeTrim(count int, bytes int64) {
	added := min(e.addedBytes, bytes)
	e.addedBytes -= added
	e.log.Bytes += undo.ChangeCost + added + block.Resident(bytes-added)
	e.log.Steps += min(count, chunkEntries)*searchSteps + trimSteps(bytes)
}

// changeAt is a change that remembers an id, which idOf gives back.
func changeAt(target undo.Target, id entryID) undo.Change {
	return undo.Change{Target: target, Index: int(id.ms), Number: id.seq}
}

func idOf(change *undo.Change) entryID { return entryID{uint64(change.Index), change.Number} }

func (e *entries) lossOf(r run, id entryID, b body) undo.Change {
	change := changeAt((*lostEntry)(e), id)
	if change.Text = undo.Share(b); r.sealed != nil {
		change.Text = e.log.Copy(b) // Or it would keep the whole block in memory.
	}
	return change
}

type lostEntry entries

func (l *lostEntry) Revert(change *undo.Change) {
	if e, id := (*entries)(l), idOf(change); !e.revive(id) {
		copy(e.insert(id, len(change.Text)), change.Text)
	}
}

// revive brings back a deleted entry if it is still in its block. Only one between
// the block's remaining entries will do, since an id above them may have been used again.
func (e *entries) revive(id entryID) bool {
	r, found := e.runFor(id)
	if !found || r.sealed == nil || id.before(r.firstID()) {
		return false
	}
	t, row, found := r.sealed.find(id)
	if found {
		e.dropRun(r)
		e.addRun(r.sealed.flipped(t, row, 1).run())
	}
	return found
}

// lostRun was the first. However the rest is cut by now, its bound is still below all of that.
type lostRun struct {
	from *entries
	run  run
}

func (l *lostRun) Revert(*undo.Change) { l.from.addRun(l.run) }
