package fsm

import (
	"bytes"
	"strconv"

	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

func queuePush(c *call) {
	var id []byte
	var delay int64
	end, deduplicate := deque.Right, false
	o := options{c: c, rest: c.args[3:]}
	for o.more() {
		switch {
		case o.word("dedup"):
			id, deduplicate = o.value("DEDUP"), true
		case o.word("delay"):
			delay = o.number("DELAY", 0, queue.MaxMillis)
		case o.word("left"):
			end = deque.Left
		case o.word("right"):
			end = deque.Right
		default:
			o.unknown()
		}
	}
	if o.failed {
		return
	}
	name, key := c.args[1], c.borrowKey(c.args[1])
	if deduplicate {
		c.weighHolds(key, 1)
	}
	switch item, ok := c.findList(name); {
	case !ok:
	case deduplicate && c.machine.queues.find(key).Seen(string(id), c.clock):
		c.editQueue(key, func(q *queue.Queue) { q.Totals.Duplicates++ })
		c.out.Int(0)
	case c.hasRoomFor(name, item, 1):
		if deduplicate {
			c.remember(key, id)
		}
		if delay > 0 {
			c.keep(key, queue.Hold{Element: bytes.Clone(c.args[2]), End: end}, queue.Delayed, delay)
		} else {
			c.addElements(name, item, end, 0, c.args[2:3])
		}
		c.out.Int(1)
	}
}

func (c *call) remember(key keyspace.Key, id []byte) {
	if window := c.policy(key).Numbers[queue.DedupWindow]; window > 0 {
		c.machine.queues.remembered++
		c.editQueue(key, func(q *queue.Queue) { q.Remember(string(id), c.clock+window) })
	}
}

// hasRoomFor reports whether a list's max-length allows count more elements, and answers
// with an error if not. Delayed elements count, since nothing refuses them when they are due.
func (c *call) hasRoomFor(name []byte, item *keyspace.Item, count int) bool {
	most := c.setting(name, queue.MaxLength)
	if most == 0 || c.mode == puttingBack {
		return true
	}
	if int64(lengthOf(item)+c.machine.queues.find(c.borrowKey(name)).Count(queue.Delayed)+count) > most {
		c.refused = "QUEUEFULL the list would pass its max-length of " + strconv.FormatInt(most, 10)
		c.out.Error(c.refused)
		return false
	}
	return true
}
