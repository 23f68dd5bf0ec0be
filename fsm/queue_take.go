package fsm

import (
	"slices"

	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

// maxTakeCount bounds the time that one Q.TAKE takes.
const maxTakeCount = 100_000

// turnMillis is how long a Q.TAKE without BLOCK waits for older waiters to be served.
const turnMillis = 1000

// take is what Q.TAKE asks for.
type take struct {
	names                    [][]byte
	count                    int
	leaseMillis, blockMillis int64
	end                      deque.End
	blocks, tied             bool
}

func (c *call) takeArguments() (t take, ok bool) {
	keys, ok := c.number("numkeys", c.args[1], 1, int64(len(c.args)-2))
	if !ok {
		return t, false
	}
	t.names, t.count = c.args[2:2+keys], 1
	o := options{c: c, rest: c.args[2+keys:]}
	for o.more() {
		switch {
		case o.word("count"):
			t.count = int(o.number("COUNT", 1, maxTakeCount))
		case o.word("lease"):
			t.leaseMillis = o.number("LEASE", 1, queue.MaxMillis)
		case o.word("block"):
			t.blockMillis, t.blocks = o.number("BLOCK", 0, queue.MaxMillis), c.mayWait()
		case o.word("left"):
			t.end = deque.Left
		case o.word("right"):
			t.end = deque.Right
		case o.word("tied"):
			t.tied = true
		default:
			o.unknown()
		}
	}
	return t, !o.failed
}

func queueTake(c *call) {
	t, ok := c.takeArguments()
	if !ok {
		return
	}
	for _, name := range t.names {
		item, ok := c.findList(name)
		if !ok {
			return
		}
		switch {
		case item == nil:
			continue
		case !c.mustYield(item):
			c.leaseOut(item, t, min(t.count, lengthOf(item)))
			return
		case !t.blocks:
			// Needing no element, it waits only until the older waiters have had their turn.
			c.wait([][]byte{name}, keyspace.List, 0, turnMillis)
			return
		}
		break
	}
	if t.blocks {
		c.wait(t.names, keyspace.List, 1, t.blockMillis)
	} else {
		c.out.Array(0)
	}
}

func (c *call) leaseOut(item *keyspace.Item, t take, count int) {
	const receiptBytes = 96
	list, queues := listOf(item), c.machine.queues
	if !c.replyHolds(list, t.end, count, receiptBytes+len(item.Name)) {
		return
	}
	if t.leaseMillis == 0 {
		t.leaseMillis = c.policy(item.Key).Numbers[queue.Lease]
	}
	var owner queue.Owner
	if t.tied {
		owner = queue.Owner{Node: c.client.node, Conn: c.client.conn}
	}
	c.spend(count * holdSteps)
	c.weighChange(count * holdSteps)
	c.out.Array(count)
	c.editQueue(item.Key, func(q *queue.Queue) {
		q.Totals.Taken += int64(count)
		for depth := range count {
			value, tag := list.At(t.end.Index(depth, list.Len()))
			id := queues.newID()
			lease := &queue.Hold{ID: id, Due: c.clock + t.leaseMillis, Mark: queue.MarkOf(tag).Delivered(id, t.end), Owner: owner, Element: deque.Keep(value), End: t.end}
			queues.hold(item.Key, q, lease)
			c.out.Array(4)
			c.out.BulkString(item.Name)
			c.writeLease(lease)
		}
	})
	c.trimElements(item, t.end, count)
}

func (c *call) writeLease(lease *queue.Hold) {
	c.writeReceipt(lease.ID)
	c.out.Bulk(lease.Element)
	c.out.Int(lease.Mark.Deliveries())
}

// undoTake is given the key, receipt and element of each lease.
func undoTake(_, replied [][]byte) (commands [][][]byte) {
	for lease := range slices.Chunk(replied, 3) {
		commands = append(commands, [][]byte{[]byte("q.nack"), lease[0], lease[1]})
	}
	return commands
}
