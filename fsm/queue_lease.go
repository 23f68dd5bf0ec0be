package fsm

import (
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
	key, archive, finished := c.borrowKey(c.args[1]), c.setting(c.args[1], queue.ArchiveLength) > 0, int64(0)
	for _, id := range ids {
		lease := c.lease(id)
		if lease == nil {
			continue
		}
		c.editQueue(key, func(q *queue.Queue) {
			c.machine.queues.release(q, lease)
			q.Totals.Acknowledged++
		})
		if finished++; archive {
			c.forward(key, queue.Hold{Element: lease.Element, Goal: queue.Archive, End: deque.Right})
		}
	}
	c.out.Int(finished)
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
