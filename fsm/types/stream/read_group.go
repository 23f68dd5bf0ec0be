package stream

import (
	"iter"
	"math"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// share is what XREADGROUP reads of one stream.
type share struct {
	item  *keyspace.Item
	group *group
	// after is where the consumer's own pending entries are read from, or maxID for new entries.
	after entryID
	// count is the number of new entries.
	count int
}

func (s share) wantsHistory() bool { return s.after != maxID }

// wantsNew reports whether an id asks for new entries. In Redis the highest id does too.
func wantsNew(arg []byte) bool {
	if string(arg) == ">" {
		return true
	}
	id, ok := parseID(arg, 0)
	return ok && id == maxID
}

func findShare(c *command.Call, key, group, id []byte) (s share, ok bool) {
	if s.item, s.group = needGroup(c, key, group, " in XREADGROUP with GROUP option"); s.group == nil {
		return s, false
	}
	switch string(id) {
	case ">":
		s.after = maxID
		return s, true
	case "$", "+":
		c.Out.Error("ERR The " + string(id) + " ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer " +
			"by specifying a proper ID, or use the > ID to get new messages. The " + string(id) + " ID would just return an empty result set.")
		return s, false
	}
	s.after, ok = readID(c, id)
	return s, ok
}

func readGroup(c *command.Call) {
	r, ok := readRequestOf(c)
	if !ok {
		return
	}
	shares := make([]share, len(r.keys))
	var room int64
	for i, key := range r.keys {
		if shares[i], ok = findShare(c, key, r.group, r.ids[i]); !ok || !c.Afford(nameSteps(shares[i].group.consumers.Len(), r.consumer)) {
			return
		}
		room += roomToJoin(c, shares[i].group, r.consumer)
	}
	var replying int
	if !r.yields(c, shares) {
		replying, ok = r.measure(c, shares)
	}
	if !ok || !fits(c, room) {
		return
	}
	switch {
	case replying > 0:
		startStreams(c, replying)
	case !r.mayWait(c):
		c.Out.NullArray()
	default:
		if c.WaitFor(r.wants(command.InGroup)); c.Wants == nil {
			return
		}
	}
	for i, s := range shares {
		e := editGroup(c, s.item, s.group)
		switch who := join(c, e, r.consumer); {
		case s.wantsHistory():
			startStream(c, r.keys[i])
			r.redeliver(c, e, who, s.after)
		case s.count > 0:
			startStream(c, r.keys[i])
			r.deliver(c, e, who, s.count)
		}
	}
}

// yields reports whether the call has to wait behind an older one. One that reads history never waits.
func (r *readRequest) yields(c *command.Call, shares []share) bool {
	return r.mayWait(c) && !slices.ContainsFunc(shares, share.wantsHistory) &&
		slices.ContainsFunc(shares, func(s share) bool { return c.MustYieldInGroup(s.item, r.group) })
}

// measure counts each share's new entries and the streams in the reply, or answers with an error if that is too large.
func (r *readRequest) measure(c *command.Call, shares []share) (replying int, ok bool) {
	// A key can be named again. What it has given by then is no longer new, and may be read as history.
	type given struct {
		last  entryID
		bytes int
	}
	size, earlier := budget{call: c}, map[*group]given{}
	for i := range shares {
		s := &shares[i]
		from, sofar, before := streamOf(s.item), earlier[s.group], size.bytes
		room := r.takeable(c, s.group)
		c.Weigh(2 * from.searchSteps())
		if s.wantsHistory() {
			again := size.entries(r.most)
			history(c, from, s.group, findConsumer(c, s.group, r.consumer), s.after)(again.add)
			_, ok = again.finish()
			ok = ok && size.add(sofar.bytes)
		} else {
			batch := size.batch(max(room, 1))
			from.unread(s.group, sofar.last)(batch.add)
			switch s.count, ok = batch.finish(); {
			case !ok:
			case s.count == 0:
				continue
			case room == 0:
				c.RefuseTake()
				return 0, false
			}
			earlier[s.group] = given{batch.last, sofar.bytes + size.bytes - before}
		}
		if !ok || !size.add(streamReplyBytes(r.keys[i])) {
			return 0, false
		}
		replying++
	}
	return replying, true
}

// takeable is how many new entries of one stream the call may take, which memory must have room to keep pending.
func (r *readRequest) takeable(c *command.Call, g *group) int {
	room := c.TakeRoom(g.bytes)
	switch {
	case r.noAck:
		return r.most
	case room <= 0:
		return 0
	}
	return min(r.most, int(room/pendingCost)/len(r.keys)+1)
}

// history yields the entries after an id that are pending with a consumer, which may be nil. A deleted one has a nil body.
func history(c *command.Call, s *stream, g *group, who *consumer, from entryID) iter.Seq2[entryID, body] {
	return func(yield func(entryID, body) bool) {
		if who != nil {
			seeks := s.seeker(c)
			who.pending.Ascend(from.next(), func(id entryID) bool {
				seeks.weigh(id)
				c.Weigh(s.searchSteps() + command.TreeSteps(g.pending.Len()))
				return yield(id, s.get(id))
			})
		}
	}
}

func (r *readRequest) redeliver(c *command.Call, e groupEditor, who serial, from entryID) {
	var again []pendingEntry
	for p := range e.pendingIn(after(from), e.consumer(who)) {
		if again = append(again, p); len(again) == r.most {
			break
		}
	}
	c.Out.Array(len(again))
	for _, p := range again {
		c.WeighChange(e.pendingSteps())
		found := e.stream.get(p.id)
		if writeEntry(c, p.id, found); found != nil {
			e.setPending(pendingEntry{p.id, who, c.Now, oneMore(p.deliveries)})
		}
	}
}

func oneMore(deliveries int64) int64 { return min(deliveries, math.MaxInt64-1) + 1 }

// deliver gives a consumer the next count entries, which must exist.
func (r *readRequest) deliver(c *command.Call, e groupEditor, who serial, count int) {
	c.Out.Array(count)
	at, first, returned := e.cursor, e.stream.firstID(), entryID{}
	for id, body := range e.stream.unread(e.group, entryID{}) {
		if writeEntry(c, id, body); at.last.before(id) {
			at = e.stream.advanced(at, id, first)
		} else {
			returned = id
			c.WeighChange(e.stream.searchSteps() + e.pendingSteps())
		}
		if !r.noAck {
			c.WeighChange(e.pendingSteps())
			e.setPending(pendingEntry{id, who, c.Now, 1})
		}
		if count--; count == 0 {
			break
		}
	}
	if e.setCursor(at); !returned.isZero() {
		e.removeReturned(span{last: returned})
	}
	if !r.noAck {
		e.setActivity(who, activity{c.Now, c.Now})
	}
}
