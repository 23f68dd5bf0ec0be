package queue

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// maxTakeCount bounds the time that one Q.TAKE takes.
const maxTakeCount = 100_000

// turnMillis is how long a Q.TAKE without BLOCK waits for older waiters to be served.
const turnMillis = 1000

// takeRequest is what Q.TAKE asks for.
type takeRequest struct {
	names                    [][]byte
	count                    int
	leaseMillis, blockMillis int64
	end                      deque.End
	blocks, tied             bool
}

func takeArguments(c *command.Call) (t takeRequest, ok bool) {
	keys, ok := readNumber(c, "numkeys", c.Args[1], 1, int64(len(c.Args)-2))
	if !ok {
		return t, false
	}
	t.names, t.count = c.Args[2:2+keys], 1
	o := options{c: c, rest: c.Args[2+keys:]}
	for o.more() {
		switch {
		case o.word("count"):
			t.count = int(o.number("COUNT", 1, maxTakeCount))
		case o.word("lease"):
			t.leaseMillis = o.number("LEASE", 1, maxMillis)
		case o.word("block"):
			t.blockMillis, t.blocks = o.number("BLOCK", 0, maxMillis), c.MayWait()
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

func (h *handlers) take(c *command.Call) {
	t, ok := takeArguments(c)
	if !ok {
		return
	}
	for _, name := range t.names {
		item, ok := c.FindToTake(name, list.Kind)
		if !ok {
			return
		}
		switch {
		case item == nil:
			continue
		case !c.MustYield(item):
			h.leaseOut(c, item, t, min(t.count, item.Len()))
			return
		case !t.blocks:
			// Needing no element, it waits only until the older waiters have had their turn.
			c.Wait([][]byte{name}, list.Kind, 0, turnMillis)
			return
		}
		break
	}
	if t.blocks {
		c.Wait(t.names, list.Kind, 1, t.blockMillis)
	} else {
		c.Out.Array(0)
	}
}

func (h *handlers) leaseOut(c *command.Call, item *keyspace.Item, t takeRequest, count int) {
	const receiptBytes = 96
	elements := list.Of(item)
	if count = h.store.leasable(c, item, t.end, count); count == 0 {
		c.RefuseTake()
		return
	}
	if !list.ReplyHolds(c, elements, t.end, count, receiptBytes+len(item.Name)) {
		return
	}
	if t.leaseMillis == 0 {
		t.leaseMillis = h.policies.inForce(c, item.Key).Numbers[leaseField]
	}
	var owner command.Client
	if t.tied {
		owner = c.Client
	}
	c.Spend(count * holdSteps)
	c.WeighChange(count * holdSteps)
	c.Out.Array(count)
	h.store.change(c, item.Key, func(q *queueState) {
		q.Totals.Taken += int64(count)
		for index, value := range elements.Walk(t.end, 0, count) {
			tag := elements.Tag(index)
			id := h.store.newID()
			lease := &hold{ID: id, Due: c.Clock + t.leaseMillis, History: historyOf(tag).Delivered(id, t.end), Owner: owner, Element: deque.Keep(value), End: t.end}
			h.store.addHold(item.Key, q, lease)
			c.Out.Array(4)
			c.Out.BulkString(item.Name)
			h.writeLease(c, lease)
		}
	})
	h.flow.trimElements(c, item, t.end, count)
}

func (h *handlers) writeLease(c *command.Call, lease *hold) {
	h.writeReceipt(c, lease.ID)
	c.Out.Bulk(lease.Element)
	c.Out.Int(lease.History.Deliveries())
}

// putBackTake is given the key, receipt and element of each lease.
func putBackTake(_, replied [][]byte) (commands [][][]byte) {
	for lease := range slices.Chunk(replied, 3) {
		commands = append(commands, [][]byte{[]byte("q.nack"), lease[0], lease[1]})
	}
	return commands
}
