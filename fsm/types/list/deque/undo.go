package deque

import (
	"slices"

	"raftlist/fsm/block"
	"raftlist/fsm/undo"
)

const (
	// fewRemovals are put back one by one. More are put back in one pass over the chunks.
	fewRemovals = 16
	// What putting elements back weighs.
	trimSteps          = 8
	pushSteps          = 6
	copiedBytesPerStep = 32
)

// recording is a deque's part in an undo log.
type recording struct {
	log *undo.Log
	// pushed counts the elements at each end that the log does not know of yet. They cost it nothing if they leave again.
	pushed [2]int
	// addedBytes may never have been sealed, and memory was not charged for them. So a trim of them is charged in full.
	addedBytes int64
}

// Record has every change from now on added to a log, or to none if that is nil.
func (d *Deque) Record(log *undo.Log) {
	d.notePushes()
	d.log, d.addedBytes = log, 0
}

func (d *Deque) notePushes() {
	if d.pushed != [2]int{} {
		d.log.Add(undo.Change{Target: (*pushes)(d), Index: d.pushed[Left], Number: uint64(d.pushed[Right])}, 0)
		d.pushed = [2]int{}
	}
}

type pushes Deque

func (p *pushes) Revert(change *undo.Change) {
	(*Deque)(p).Trim(Left, change.Index, func(uint64) {})
	(*Deque)(p).Trim(Right, int(change.Number), func(uint64) {})
}

// noteTrim comes before the removal of count elements at an end.
func (d *Deque) noteTrim(end End, count int) {
	skip := min(count, d.pushed[end])
	left := min(count-skip, d.length-d.pushed[Left]-d.pushed[Right])
	d.pushed[end] -= skip
	d.pushed[1-end] -= count - skip - left
	if left == 0 {
		return
	}
	d.thawAcross(end, skip)
	d.thawAcross(end, skip+left)
	var recordBytes int64
	var tagged int
	i, slot := d.locate(end.Index(skip, d.length))
	for count := left; ; slot = end.Index(0, d.chunk(i).len()) {
		c := d.chunk(i)
		from, to := slot, min(slot+count, c.len())
		if end == Right {
			from, to = max(slot+1-count, 0), slot+1
		}
		if tagged += c.marksBefore(to) - c.marksBefore(from); c.sealed != nil {
			d.log.AddUncharged(undo.Change{Target: &lostChunk{d, *c}, Index: int(end)})
			recordBytes += int64(c.sealed.recordBytes())
		} else {
			d.noteSlots(end, c, from, to)
			recordBytes += int64(c.byteAt(to) - c.byteAt(from))
		}
		if count -= to - from; count == 0 {
			break
		}
		i += end.step()
	}
	// What lies in blocks costs only its index to keep and to put back.
	added := min(d.addedBytes, block.Backlog(recordBytes))
	d.addedBytes -= added
	kept := block.Resident(recordBytes) + added + 2*undo.ChangeCost*int64(tagged)
	d.log.Bytes += undo.ChangeCost + kept
	d.log.Steps += trimSteps + min(left, block.Allowance/ElementCost)*pushSteps + int(kept/copiedBytesPerStep)
}

// lostChunk is a sealed chunk that was trimmed.
type lostChunk struct {
	from *Deque
	chunk
}

func (l *lostChunk) Revert(change *undo.Change) { l.from.adopt(End(change.Index), l.chunk) }

// noteSlots notes slots of a chunk, the nearest to an end first. A tagged element is a run by itself.
func (d *Deque) noteSlots(end End, c *chunk, from, to int) {
	marks := c.marks[c.marksBefore(from):c.marksBefore(to)]
	for n := range marks {
		m := marks[end.Index(n, len(marks))]
		slot := c.slotOf(m)
		if end == Left {
			d.noteRun(end, c, from, slot, 0)
			from = slot + 1
		} else {
			d.noteRun(end, c, slot+1, to, 0)
			to = slot
		}
		d.noteRun(end, c, slot, slot+1, m.tag)
	}
	d.noteRun(end, c, from, to, 0)
}

func (d *Deque) noteRun(end End, c *chunk, from, to int, tag uint64) {
	if from == to {
		return
	}
	change := undo.Change{Target: (*trim)(d), Index: int(end), Number: tag}
	records := c.records.items()[c.byteAt(from):c.byteAt(to)]
	if len(records) >= largeBytes {
		change.Text, c.shared = undo.Share(records), true
	} else {
		change.Text = d.log.Copy(records)
	}
	d.log.AddUncharged(change)
}

type trim Deque

func (t *trim) Revert(change *undo.Change) {
	values := make([][]byte, 0, 64)
	for records := undo.Read(change.Text); len(records) > 0; {
		value, rest := nextRecord(records)
		values, records = append(values, value), rest
	}
	end := End(change.Index)
	if end == Left {
		slices.Reverse(values)
	}
	for _, value := range values {
		(*Deque)(t).Push(end, value, change.Number)
	}
}

func (d *Deque) noteInsertion(index int) {
	d.notePushes()
	d.log.Add(undo.Change{Target: (*insertion)(d), Index: index}, 0)
}

type insertion Deque

func (i *insertion) Revert(change *undo.Change) { (*Deque)(i).Remove(change.Index) }

// noteElement comes before the removal or replacement of an element.
func (d *Deque) noteElement(target undo.Target, index int) {
	d.notePushes()
	value, tag := d.At(index)
	change := undo.Change{Target: target, Index: index, Number: tag, Text: undo.Share(value)}
	if !needsNoCopy(value) {
		change.Text = d.log.Copy(value)
	}
	d.log.Add(change, len(value))
}

type removal Deque

func (r *removal) Revert(change *undo.Change) {
	(*Deque)(r).Insert(Left, change.Index, undo.Read(change.Text), change.Number)
}

type replacement Deque

func (r *replacement) Revert(change *undo.Change) {
	(*Deque)(r).replace(change.Index, undo.Read(change.Text), change.Number)
}

// place is where an element was, and its tag.
type place struct {
	index int
	tag   uint64
}

// noteRemovals notes that equal elements were removed, moving away from an end. Their indexes are from before the first.
func (d *Deque) noteRemovals(from End, value []byte, places []place) {
	const placeBytes = 20
	d.notePushes()
	text := d.log.Copy(value)
	if len(places) == 1 {
		d.log.Add(undo.Change{Target: (*removal)(d), Index: places[0].index, Number: places[0].tag, Text: text}, len(value))
		return
	}
	rising := slices.Clone(places)
	if from == Right {
		slices.Reverse(rising)
	}
	// The chunks from the first place to the last may all be rebuilt.
	rebuilt := min(rising[len(rising)-1].index-rising[0].index+chunkBytes, len(places)*chunkBytes, d.length)
	d.log.Steps += (rebuilt+len(places))*pushSteps/2 + len(places)*len(value)/copiedBytesPerStep
	if len(places) > fewRemovals {
		d.log.Steps += int(min(d.Bytes()/1024, 8*int64(d.length)))
	}
	d.log.AddFunc(func() { d.insertAll(undo.Read(text), rising) }, len(value)+placeBytes*len(places))
}

// insertAll puts a value at each of places, which are in rising order.
func (d *Deque) insertAll(value []byte, places []place) {
	if len(places) <= fewRemovals {
		for _, p := range places {
			d.Insert(Left, p.index, value, p.tag)
		}
		return
	}
	old := d.chunks.items()
	*d = Deque{borrows: d.borrows}
	fill := func() {
		for ; len(places) > 0 && places[0].index == d.length; places = places[1:] {
			d.Push(Right, value, places[0].tag)
		}
	}
	for i := range old {
		c := &old[i]
		if fill(); len(places) == 0 || places[0].index >= d.length+c.len() {
			d.adopt(Right, *c)
			continue
		}
		r := c.reader()
		for slot := range c.len() {
			fill()
			d.Push(Right, r.read(slot), c.tag(slot))
		}
		if c.sealed != nil {
			d.Seal(c.sealed.Store, block.MaxBytes)
		}
	}
	fill()
}
