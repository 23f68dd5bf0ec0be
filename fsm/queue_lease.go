package fsm

import (
	"slices"

	"raftlist/fsm/deque"
	"raftlist/fsm/queue"
)

func queueAcknowledge(c *call) {
	ids := make([]uint64, 0, 16)
	for _, receipt := range c.args[2:] {
		id, ok := c.receipt(receipt)
		if !ok {
			return
		}
		ids = append(ids, id)
	}
	// The key is looked up once: it can be long, and the receipts many.
	key, current, finished := c.borrowKey(c.args[1]), c.queueAt(c.args[1]), make([]*queue.Hold, 0, 16)
	c.weighHolds(key, len(ids))
	if slices.ContainsFunc(ids, func(id uint64) bool { return current.Find(queue.Leased, id) != nil }) {
		c.editQueue(key, func(q *queue.Queue) {
			for _, id := range ids {
				if lease := q.Find(queue.Leased, id); lease != nil {
					c.machine.queues.release(q, lease)
					finished = append(finished, lease)
				}
			}
			q.Totals.Acknowledged += int64(len(finished))
		})
	}
	length := c.setting(c.args[1], queue.ArchiveLength)
	for _, lease := range finished {
		c.archive(key, queue.Hold{Element: lease.Element, Goal: queue.Archive, End: deque.Right}, length)
	}
	c.out.Int(int64(len(finished)))
}

func queueReject(c *call) {
	id, ok := c.receipt(c.args[2])
	var delay int64
	o := options{c: c, rest: c.args[3:], failed: !ok}
	for o.more() {
		if o.word("delay") {
			delay = o.number("DELAY", 0, queue.MaxMillis)
		} else {
			o.unknown()
		}
	}
	if o.failed {
		return
	}
	lease, key := c.lease(id), c.borrowKey(c.args[1])
	if c.out.Bool(lease != nil); lease == nil {
		return
	}
	c.editQueue(key, func(q *queue.Queue) { c.machine.queues.release(q, lease) })
	returned := *lease
	if c.mode == puttingBack {
		returned.Mark = lease.Mark.Undelivered()
	}
	c.spend(len(lease.Element) / bytesPerStep)
	c.giveBack(key, returned, delay)
}

func queueExtend(c *call) {
	id, ok := c.receipt(c.args[2])
	if !ok {
		return
	}
	millis, ok := c.number("the lease", c.args[3], 1, queue.MaxMillis)
	if !ok {
		return
	}
	lease := c.lease(id)
	if c.out.Bool(lease != nil); lease == nil {
		return
	}
	extended := *lease
	extended.Due = c.clock + millis
	c.editQueue(c.borrowKey(c.args[1]), func(q *queue.Queue) {
		q.Remove(lease)
		q.Add(&extended)
	})
}
