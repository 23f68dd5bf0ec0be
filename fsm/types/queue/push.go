package queue

import (
	"bytes"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

func (h *handlers) push(c *command.Call) {
	var id []byte
	delay, at := int64(-1), int64(-1)
	end, deduplicate := deque.Right, false
	o := options{c: c, rest: c.Args[3:]}
	for o.more() {
		switch {
		case o.word("dedup"):
			id, deduplicate = o.value("DEDUP"), true
		case o.word("delay"):
			delay = o.number("DELAY", 0, maxMillis)
		case o.newWord("at"):
			at = o.number("AT", 0, c.Now+maxMillis)
		case o.word("left"):
			end = deque.Left
		case o.word("right"):
			end = deque.Right
		default:
			o.unknown()
		}
	}
	if delay >= 0 && at >= 0 && !o.failed {
		o.fail("ERR give DELAY or AT, not both")
	}
	if o.failed {
		return
	}
	if at >= 0 {
		delay = at - c.Now
	}
	name, key := c.Args[1], c.BorrowKey(c.Args[1])
	if deduplicate {
		h.store.weighHolds(c, key, 1)
	}
	switch item, ok := list.Find(c, name); {
	case !ok:
	case deduplicate && h.store.find(key).Seen(string(id), c.Clock):
		h.store.change(c, key, func(q *queueState) { q.Totals.Duplicates++ })
		c.Out.Int(0)
	case h.flow.Admits(c, name, item, 1):
		if deduplicate {
			h.remember(c, key, id)
		}
		if delay > 0 {
			h.flow.keep(c, key, hold{Element: bytes.Clone(c.Args[2]), End: end}, delayed, delay)
		} else {
			list.Add(c, name, item, end, 0, c.Args[2:3])
		}
		c.Out.Int(1)
	}
}

func (h *handlers) remember(c *command.Call, key keyspace.Key, id []byte) {
	if window := h.policies.inForce(c, key).Numbers[dedupWindowField]; window > 0 {
		h.store.remembered++
		h.store.change(c, key, func(q *queueState) { q.Remember(string(id), c.Clock+window) })
	}
}
