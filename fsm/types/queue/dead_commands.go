package queue

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// One Q.RETRYALL or Q.DISCARDALL removes at most sweepLetters, of about sweepBytes, and passes over at most sweepLength.
const sweepLetters, sweepBytes, sweepLength = 1000, 4 << 20, 16_000

// deadListOf answers with an error if the dead-letter list of the command's key has another type.
func (h *handlers) deadListOf(c *command.Call) (d deadList, ok bool) {
	key := c.BorrowKey(c.Args[1])
	policy := h.policies.inForce(c, key)
	_, ok = list.Find(c, []byte(policy.DeadLetterOf(key.Name)))
	return h.viewOf(c).deadList(key, &policy), ok
}

func (h *handlers) listDead(c *command.Call) {
	offset, count, ok := readPage(c)
	if !ok {
		return
	}
	d, ok := h.deadListOf(c)
	if !ok {
		return
	}
	page, readBytes := d.jobs(h.viewOf(c), offset, count, math.MaxInt)
	d.weighReading(c, readBytes)
	c.Weigh(len(page.Jobs) * (2*queueSteps + 2*command.TreeSteps(page.Total)))
	c.Out.Array(len(page.Jobs))
	for _, job := range page.Jobs {
		c.Out.Array(3)
		c.Out.BulkString(job.Handle)
		if c.Out.Bulk(job.Payload); job.QueueKnown {
			c.Out.BulkString(job.Queue)
		} else {
			c.Out.Null()
		}
	}
}

// weighReading allows for the elements being tiny, which makes hashing and indexing them the greater part.
func (d *deadList) weighReading(c *command.Call, readBytes int64) {
	if readBytes > 0 {
		c.WeighSeek(list.Of(d.item).Bytes())
		c.Weigh(int(readBytes/command.ArgumentBytesPerStep + min(readBytes/deque.ElementCost, 3*neighbours)*command.ListedSteps))
	}
}

func (h *handlers) retry(c *command.Call)      { h.settleLetters(c, true) }
func (h *handlers) discard(c *command.Call)    { h.settleLetters(c, false) }
func (h *handlers) retryAll(c *command.Call)   { h.sweep(c, true) }
func (h *handlers) discardAll(c *command.Call) { h.sweep(c, false) }

// settleLetters removes the letters that the command names, and sends them back if they are retried.
func (h *handlers) settleLetters(c *command.Call, retried bool) {
	d, ok := h.deadListOf(c)
	if !ok {
		return
	}
	indexes, ok := d.find(c, c.Args[2:])
	if !ok {
		return
	}
	var queues []string
	if retried {
		if queues, ok = h.destinations(c, &d, indexes); !ok {
			return
		}
	}
	for removed, index := range indexes {
		if element := h.removeLetter(c, &d, index-removed); retried {
			h.flow.forward(c, keyspace.Key{DB: c.DB, Name: queues[removed]}, hold{Element: element, End: deque.Right})
		}
		c.Keys.Settle() // The letters may come to more than memory holds, so both lists are sealed on the way.
	}
	c.Out.Int(int64(len(indexes)))
}

// find returns the rising indexes of the letters that are still there, or answers with an error.
func (d *deadList) find(c *command.Call, handles [][]byte) (indexes []int, ok bool) {
	for _, handle := range handles {
		var index int
		var found bool
		if id, ok := parseReceipt(handle, c.Cluster()); ok {
			if id != 0 && id&letterFlags == 0 && d.item != nil {
				const chunkBytes = 2048
				c.Weigh(min(d.item.Len(), maxTaggedLetters)/2 + int(list.Of(d.item).Bytes()/chunkBytes))
				index, found = list.Of(d.item).FindTag(letterFlags | id)
			}
		} else if p, ok := parsePlace(handle); ok {
			var readBytes int64
			index, found, readBytes = d.locate(p)
			c.Weigh(8 * queueSteps)
			d.weighReading(c, readBytes)
		} else {
			refuseHandle(c, handle, "Q.DEAD")
			return nil, false
		}
		if !c.Afford(0) {
			return nil, false
		}
		if found {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes), true
}

// destinations returns the queue of each letter, or answers with an error if one of them cannot go back.
func (h *handlers) destinations(c *command.Call, d *deadList, indexes []int) (queues []string, ok bool) {
	counts := map[string]int{}
	for _, index := range indexes {
		name, known := d.queueOf(index)
		if !known {
			c.Out.Error("ERR several queues share this dead-letter list, and the letter's own is not on record; push it to the right one, then use Q.DISCARD")
			return nil, false
		}
		counts[name]++
		c.Weigh(queueSteps + len(name)/command.ArgumentBytesPerStep)
		if item, ok := list.Find(c, []byte(name)); !ok || !h.flow.Admits(c, []byte(name), item, counts[name]) {
			return nil, false
		}
		queues = append(queues, name)
	}
	return queues, true
}

func (h *handlers) removeLetter(c *command.Call, d *deadList, index int) (element []byte) {
	d.item = c.Keys.Edit(d.item)
	list.WeighEdit(c, d.item, index, 0)
	element = h.flow.removeElement(c, d.item, index)
	c.Weigh(queueSteps + len(element)/command.ArgumentBytesPerStep)
	d.state = h.store.find(d.Key)
	return element
}

// sweepCursor is the part of a list that a sweep has yet to pass, as of when so many elements had left the list.
type sweepCursor struct{ next, stop, popped int64 }

const sweepFormat = "%d.%d.%d"

func (s sweepCursor) String() string {
	if s.next >= s.stop {
		return "0"
	}
	return fmt.Sprintf(sweepFormat, s.next, s.stop, s.popped)
}

// resume reads a cursor, and allows for what has left the list since. So a sweep never reaches a later letter.
func (d *deadList) resume(c *command.Call, cursor []byte) (s sweepCursor, ok bool) {
	const longest = 3 * 20
	length, popped := int64(d.item.Len()), d.popped()
	if bytes.Equal(cursor, []byte("0")) {
		return sweepCursor{0, length, popped}, true
	}
	c.Weigh(8 * queueSteps)
	_, err := fmt.Sscanf(string(cursor[:min(len(cursor), longest)]), sweepFormat, &s.next, &s.stop, &s.popped)
	if err != nil || min(s.next, s.popped) < 0 || s.String() != string(cursor) {
		c.Out.Error("ERR invalid cursor")
		return s, false
	}
	if removed := popped - s.popped; removed >= 0 {
		return sweepCursor{max(s.next-removed, 0), min(s.stop-removed, length), popped}, true
	}
	return sweepCursor{}, true // It is another list by now.
}

// sweep removes some more of the queue's own letters.
func (h *handlers) sweep(c *command.Call, retried bool) {
	d, ok := h.deadListOf(c)
	if !ok {
		return
	}
	s, ok := d.resume(c, c.Args[2])
	if !ok {
		return
	}
	key, room, maxLength := c.BorrowKey(c.Args[1]), int64(sweepLetters), int64(0)
	if retried {
		item, ok := list.Find(c, c.Args[1])
		if !ok {
			return
		}
		if maxLength = h.policies.setting(c, key, maxLengthField); maxLength > 0 {
			room = h.flow.roomUnder(maxLength, key, item.Len())
		}
	}
	removed := 0
	for passed, moved := 0, 0; s.next < s.stop && passed < sweepLength && moved < sweepBytes && removed < sweepLetters; passed++ {
		c.Weigh(3*command.TreeSteps(d.item.Len()) + len(key.Name)/command.BytesPerStep)
		if name, known := d.queueOf(int(s.next)); !known || name != key.Name {
			s.next++
			continue
		}
		if int64(removed) >= room {
			if removed > 0 {
				break // The next call gets the error.
			}
			refuseFull(c, maxLength)
			return
		}
		element := h.removeLetter(c, &d, int(s.next))
		if removed, moved, s.stop = removed+1, moved+len(element), s.stop-1; retried {
			h.flow.forward(c, key, hold{Element: element, End: deque.Right})
		}
	}
	s.popped += int64(removed)
	c.Out.Array(2)
	c.Out.BulkString(s.String())
	c.Out.Int(int64(removed))
}
