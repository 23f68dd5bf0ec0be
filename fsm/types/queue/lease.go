package queue

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/types/list/deque"
)

func (h *handlers) acknowledge(c *command.Call) {
	ids := make([]uint64, 0, 16)
	for _, receipt := range c.Args[2:] {
		id, ok := readReceipt(c, receipt)
		if !ok {
			return
		}
		ids = append(ids, id)
	}
	// The key is looked up once: it can be long, and the receipts many.
	key, current, finished := c.BorrowKey(c.Args[1]), h.store.at(c, c.Args[1]), make([]*hold, 0, 16)
	h.store.weighHolds(c, key, len(ids))
	if slices.ContainsFunc(ids, func(id uint64) bool { return current.Find(leased, id) != nil }) {
		h.store.change(c, key, func(q *queueState) {
			for _, id := range ids {
				if lease := q.Find(leased, id); lease != nil {
					h.store.removeHold(q, lease)
					finished = append(finished, lease)
				}
			}
			q.Totals.Acknowledged += int64(len(finished))
		})
	}
	length := h.policies.setting(c, key, archiveLengthField)
	for _, lease := range finished {
		h.flow.archive(c, key, hold{Element: lease.Element, Goal: toArchive, End: deque.Right}, length)
	}
	c.Out.Int(int64(len(finished)))
}

func (h *handlers) reject(c *command.Call) {
	id, ok := readReceipt(c, c.Args[2])
	delay, dead := int64(afterBackoff), false
	o := options{c: c, rest: c.Args[3:], failed: !ok}
	for o.more() {
		switch {
		case o.word("delay"):
			delay = o.number("DELAY", 0, maxMillis)
		case o.newWord("dead"):
			dead = true
		default:
			o.unknown()
		}
	}
	if dead && delay != afterBackoff && !o.failed {
		o.fail("ERR give DELAY or DEAD, not both")
	}
	if o.failed {
		return
	}
	lease, key := h.store.findLease(c, id), c.BorrowKey(c.Args[1])
	if c.Out.Bool(lease != nil); lease == nil {
		return
	}
	h.store.change(c, key, func(q *queueState) { h.store.removeHold(q, lease) })
	returned := *lease
	if c.Mode == command.PuttingBack {
		returned.History, delay = lease.History.Undelivered(), max(delay, 0)
	}
	c.Spend(len(lease.Element) / command.BytesPerStep)
	if dead {
		h.flow.deadLetter(c, key, lease.Element)
	} else {
		h.flow.giveBack(c, key, returned, delay)
	}
}

func (h *handlers) extend(c *command.Call) {
	id, ok := readReceipt(c, c.Args[2])
	if !ok {
		return
	}
	millis, ok := readNumber(c, "the lease", c.Args[3], 1, maxMillis)
	if !ok {
		return
	}
	lease := h.store.findLease(c, id)
	if c.Out.Bool(lease != nil); lease == nil {
		return
	}
	extended := *lease
	extended.Due = c.Clock + millis
	h.store.change(c, c.BorrowKey(c.Args[1]), func(q *queueState) {
		q.Remove(lease)
		q.Add(&extended)
	})
}
