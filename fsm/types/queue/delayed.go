package queue

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// afterBackoff stands for the delay of an element that comes back with none of its own.
const afterBackoff = -1

// backoff is how long an element waits after so many deliveries. The jitter
// adds up to a quarter, or at the limit takes off up to a fifth.
func (p *queuePolicy) backoff(c *command.Call, deliveries int64) int64 {
	millis, limit := p.Numbers[backoffField], p.Numbers[backoffMaxField]
	if millis == 0 {
		return 0
	}
	if limit == 0 {
		limit = maxMillis
	}
	for ; deliveries > 1 && millis < limit; deliveries-- {
		millis *= 2
	}
	most := min(millis+millis/4, limit)
	return most - c.Random().Int64N(most/5+1)
}

func (h *handlers) listDelayed(c *command.Call) {
	offset, count, ok := readPage(c)
	if !ok {
		return
	}
	q := h.store.at(c, c.Args[1])
	count = max(min(count, q.Count(delayed)-offset), 0)
	c.Weigh(count * 2 * command.TreeSteps(q.Count(delayed)))
	c.Out.Array(count)
	for i := offset; i < offset+count && !c.ReplyFull(); i++ {
		held := q.At(delayed, i)
		c.Out.Array(3)
		h.writeReceipt(c, held.ID)
		c.Out.Bulk(held.Element)
		c.Out.Int(max(held.Due-c.Clock, 0))
	}
}

func (h *handlers) cancel(c *command.Call) { h.endDelays(c) }

func (h *handlers) promote(c *command.Call) {
	key := c.BorrowKey(c.Args[1])
	for _, held := range h.endDelays(c) {
		h.flow.forward(c, key, *held)
	}
}

// endDelays removes the delayed elements that the command names, and answers with their number.
func (h *handlers) endDelays(c *command.Call) (ended []*hold) {
	ids := make([]uint64, len(c.Args)-2)
	for i, handle := range c.Args[2:] {
		var ok bool
		if ids[i], ok = parseReceipt(handle, c.Cluster()); !ok {
			refuseHandle(c, handle, "Q.DELAYED")
			return nil
		}
	}
	if key := c.BorrowKey(c.Args[1]); h.store.at(c, c.Args[1]).Count(delayed) > 0 {
		h.store.weighHolds(c, key, len(ids))
		h.store.change(c, key, func(q *queueState) {
			for _, id := range ids {
				if held := q.Find(delayed, id); held != nil {
					q.Remove(held)
					ended = append(ended, held)
				}
			}
		})
	}
	c.Out.Int(int64(len(ended)))
	return ended
}

// purge drops the list and the delayed elements as wholes, so their number does not matter.
func (h *handlers) purge(c *command.Call) {
	item, ok := list.Find(c, c.Args[1])
	if !ok {
		return
	}
	ready, waiting := item.Len(), h.store.find(c.BorrowKey(c.Args[1])).Count(delayed)
	if waiting > 0 {
		h.store.change(c, c.BorrowKey(c.Args[1]), (*queueState).DropDelayed)
	}
	if item != nil {
		h.flow.dropList(c, item)
	}
	c.Out.Int(int64(ready + waiting))
}

// dropList has a list go as if all of its elements were popped.
func (f *flow) dropList(c *command.Call, item *keyspace.Item) {
	key, popped := item.Key, f.drained.popped(item.Key, item)+int64(item.Len())
	f.forgetElements(c, key)
	c.Put(key, list.New(&deque.Deque{}))
	f.drained.keep(c, key, popped)
}
