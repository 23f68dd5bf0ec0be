package stream

import (
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/grow"
)

func acknowledge(c *command.Call) {
	item, g, ok := findGroup(c, c.Args[1], c.Args[2])
	if g == nil {
		if ok {
			c.Out.Int(0)
		}
		return
	}
	ids, ok := readIDs(c, c.Args[3:])
	if !ok {
		return
	}
	e, before := editGroup(c, item, g), g.pending.Len()
	c.WeighChange(len(ids) * g.pendingSteps())
	for _, id := range ids {
		e.removePending(id)
	}
	c.Out.Int(int64(before - e.pending.Len()))
}

// isIdle takes 0 for no least time. Other times can fail even if negative, when the clock has gone back.
func (p pendingEntry) isIdle(now, leastMillis int64) bool {
	return leastMillis == 0 || now-p.deliveredAt >= leastMillis
}

// pendingQuery is the long form of XPENDING.
type pendingQuery struct {
	within         span
	most, minIdle  int64
	consumer       []byte
	namesAConsumer bool
}

func readPendingQuery(c *command.Call) (q pendingQuery, ok bool) {
	args := c.Args[3:]
	if len(args) < 3 || len(args) > 6 {
		c.Out.Error(command.ErrSyntax)
		return q, false
	}
	if command.IsWord(args[0], "idle") {
		if q.minIdle, ok = c.Integer(args[1]); !ok {
			return q, false
		}
		if args = args[2:]; len(args) < 3 {
			c.Out.Error(command.ErrSyntax)
			return q, false
		}
	}
	if q.most, ok = c.Integer(args[2]); ok {
		q.within, ok = readSpan(c, args[0], args[1])
	}
	if q.namesAConsumer = len(args) > 3; q.namesAConsumer {
		q.consumer = args[3]
	}
	return q, ok
}

func listPending(c *command.Call) {
	if len(c.Args) == 3 {
		if _, g := needGroup(c, c.Args[1], c.Args[2], ""); g != nil {
			summarizePending(c, g)
		}
	} else if q, ok := readPendingQuery(c); ok {
		if _, g := needGroup(c, c.Args[1], c.Args[2], ""); g != nil {
			q.answer(c, g)
		}
	}
}

func (q *pendingQuery) answer(c *command.Call, g *group) {
	var of *consumer
	stepsEach := 4
	if q.namesAConsumer {
		of, stepsEach = findConsumer(c, g, q.consumer), command.TreeSteps(g.pending.Len())
	}
	if q.most <= 0 || q.namesAConsumer && of == nil {
		c.Out.Array(0)
		return
	}
	c.Weigh(g.pendingSteps())
	var found []pendingEntry
	size := budget{call: c}
	for p := range g.pendingIn(q.within, of) {
		if c.Weigh(stepsEach); !p.isIdle(c.Now, q.minIdle) {
			continue
		}
		if !size.add(idReplyBytes + 4*itemBytes + len(g.consumer(p.consumer).name)) {
			return
		}
		if found = grow.Append(found, p); int64(len(found)) == q.most {
			break
		}
	}
	c.Out.Array(len(found))
	for _, p := range found {
		writePending(c, g, p, max(c.Now-p.deliveredAt, 0))
	}
}

// writePending takes the time to show, which is either that of the delivery or how long ago that was.
func writePending(c *command.Call, g *group, p pendingEntry, millis int64) {
	c.Weigh(2 * (command.ListedSteps + command.TreeSteps(g.consumers.Len())))
	c.Out.Array(4)
	writeID(c, p.id)
	c.Out.BulkString(g.consumer(p.consumer).name)
	c.Out.Int(millis)
	c.Out.Int(p.deliveries)
}

func summarizePending(c *command.Call, g *group) {
	c.Out.Array(4)
	if c.Out.Int(int64(g.pending.Len())); g.pending.Len() == 0 {
		c.Out.Null()
		c.Out.Null()
		c.Out.NullArray()
		return
	}
	first, _ := g.pending.Min()
	last, _ := g.pending.Max()
	writeID(c, first.id)
	writeID(c, last.id)
	var busy []*consumer
	for who := range g.eachConsumer {
		if c.Weigh(command.ListedSteps + command.TreeSteps(g.consumers.Len())); who.pending.Len() > 0 {
			busy = grow.Append(busy, who)
		}
	}
	c.Out.Array(len(busy))
	for i := 0; i < len(busy) && !c.ReplyFull(); i++ {
		c.Out.Array(2)
		c.Out.BulkString(busy[i].name)
		c.Out.BulkString(strconv.Itoa(busy[i].pending.Len()))
	}
}
