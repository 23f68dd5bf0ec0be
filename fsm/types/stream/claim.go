package stream

import (
	"fmt"
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/grow"
	"raftlist/fsm/keyspace"
)

// claim is how XCLAIM or XAUTOCLAIM passes pending entries to a consumer.
type claim struct {
	minIdle     int64
	deliveredAt int64
	// deliveries replaces each entry's count, unless it is negative.
	deliveries    int64
	force, justID bool
	// lastID moves the group's cursor, if it is further on.
	lastID entryID
}

func readClaim(c *command.Call, name string) (k claim, ok bool) {
	minIdle, ok := readInteger(c, c.Args[4], "ERR Invalid min-idle-time argument for "+name)
	return claim{minIdle: max(minIdle, 0), deliveredAt: c.Now, deliveries: -1}, ok
}

func (k *claim) readOptions(c *command.Call, options [][]byte) (ok bool) {
	number := func(name string) (n int64) {
		n, ok = readInteger(c, options[1], "ERR Invalid "+name+" option argument for XCLAIM")
		return n
	}
	var used int
	for ok = true; ok && len(options) > 0; options = options[used:] {
		hasValue := len(options) >= 2
		switch used = 2; {
		case command.IsWord(options[0], "force"):
			k.force, used = true, 1
		case command.IsWord(options[0], "justid"):
			k.justID, used = true, 1
		case hasValue && command.IsWord(options[0], "idle"):
			k.deliveredAt = c.Now - number("IDLE")
		case hasValue && command.IsWord(options[0], "time"):
			k.deliveredAt = number("TIME")
		case hasValue && command.IsWord(options[0], "retrycount"):
			k.deliveries = number("RETRYCOUNT")
		case hasValue && command.IsWord(options[0], "lastid"):
			k.lastID, ok = readID(c, options[1])
		default:
			c.Out.Error(fmt.Sprintf("ERR Unrecognized XCLAIM option '%s'", upToNul(options[0])))
			return false
		}
	}
	if k.deliveredAt < 0 || k.deliveredAt > c.Now {
		k.deliveredAt = c.Now
	}
	return ok
}

// takes reports whether an entry that the stream has can be claimed, and returns what it is claimed from.
func (k *claim) takes(c *command.Call, g *group, id entryID) (pendingEntry, bool) {
	if p, isPending := g.pendingAt(id); isPending {
		return p, p.isIdle(c.Now, k.minIdle)
	}
	return pendingEntry{id: id, deliveries: 1}, k.force
}

func (k *claim) replyBytes(s *stream, id entryID) int {
	if k.justID {
		return idReplyBytes
	}
	return s.get(id).replyBytes()
}

// carryOut claims those of the ids that it takes, and returns them. An entry that was deleted stops being pending.
func (k *claim) carryOut(c *command.Call, item *keyspace.Item, g *group, ids []entryID) (s *stream, claimed []entryID) {
	e := editGroup(c, item, g)
	who := join(c, e, c.Args[3])
	if e.last.before(k.lastID) {
		e.setCursor(cursor{k.lastID, e.read})
	}
	for _, id := range ids {
		if c.WeighChange(e.stream.searchSteps() + 2*e.pendingSteps()); !e.stream.has(id) {
			e.removePending(id)
			continue
		}
		p, takes := k.takes(c, e.group, id)
		if !takes {
			continue
		}
		if k.deliveries >= 0 {
			p.deliveries = k.deliveries
		} else if !k.justID {
			p.deliveries = oneMore(p.deliveries)
		}
		e.setPending(pendingEntry{id, who, k.deliveredAt, p.deliveries})
		if claimed = grow.Append(claimed, id); e.returned.Len() > 0 {
			e.removeReturned(span{id, id})
		}
	}
	if len(claimed) > 0 {
		e.setActivity(who, activity{c.Now, c.Now})
	}
	return e.stream, claimed
}

func (k *claim) write(c *command.Call, s *stream, claimed []entryID) {
	if k.justID {
		writeIDs(c, claimed)
		return
	}
	c.Out.Array(len(claimed))
	for _, id := range claimed {
		writeEntry(c, id, s.get(id))
	}
}

func writeIDs(c *command.Call, ids []entryID) {
	c.Out.Array(len(ids))
	for _, id := range ids {
		writeID(c, id)
	}
}

func claimByID(c *command.Call) {
	item, g := needGroup(c, c.Args[1], c.Args[2], "")
	if g == nil {
		return
	}
	k, ok := readClaim(c, "XCLAIM")
	if !ok {
		return
	}
	var ids []entryID
	rest := c.Args[5:]
	for ; len(rest) > 0; rest = rest[1:] {
		id, isID := parseID(rest[0], 0)
		if !isID {
			break
		}
		ids = append(ids, id)
	}
	if !k.readOptions(c, rest) {
		return
	}
	size, s := budget{call: c}, streamOf(item)
	seeks := s.seeker(c)
	for _, id := range ids {
		if c.Weigh(idSteps + s.searchSteps() + g.pendingSteps()); !seeks.afford(id) {
			return
		}
		if _, takes := k.takes(c, g, id); takes && !size.add(k.replyBytes(s, id)) {
			return
		}
	}
	if fits(c, roomToJoin(c, g, c.Args[3])) {
		s, claimed := k.carryOut(c, item, g, ids)
		k.write(c, s, claimed)
	}
}

// XAUTOCLAIM looks at so many pending entries for each that it may claim.
const attemptsEach = 10

func readAutoClaimOptions(c *command.Call) (most int64, justID, ok bool) {
	const defaultCount, highestCount = 100, math.MaxInt64 / 16
	most = defaultCount
	for options := c.Args[6:]; len(options) > 0; options = options[1:] {
		switch {
		case len(options) >= 2 && command.IsWord(options[0], "count"):
			options = options[1:]
			if most, ok = command.ParseInt(options[0]); !ok || most < 1 || most > highestCount {
				c.Out.Error("ERR COUNT must be > 0")
				return 0, false, false
			}
		case command.IsWord(options[0], "justid"):
			justID = true
		default:
			c.Out.Error(command.ErrSyntax)
			return 0, false, false
		}
	}
	return most, justID, true
}

func claimIdle(c *command.Call) {
	k, ok := readClaim(c, "XAUTOCLAIM")
	if !ok {
		return
	}
	start, ok := readStart(c, c.Args[5])
	if !ok {
		return
	}
	var most int64
	if most, k.justID, ok = readAutoClaimOptions(c); !ok {
		return
	}
	item, g := needGroup(c, c.Args[1], c.Args[2], "")
	if g == nil {
		return
	}
	var chosen, deleted []entryID
	var next entryID
	size, s, attempts := budget{call: c}, streamOf(item), most*attemptsEach
	seeks := s.seeker(c)
	for p := range g.pendingIn(span{start, maxID}, nil) {
		if attempts == 0 || int64(len(chosen)) == most {
			next = p.id
			break
		}
		attempts--
		if c.Weigh(2 * s.searchSteps()); !seeks.afford(p.id) {
			return
		}
		if !s.has(p.id) {
			deleted = grow.Append(deleted, p.id)
		} else if !p.isIdle(c.Now, k.minIdle) {
			continue
		}
		if chosen = grow.Append(chosen, p.id); !size.add(k.replyBytes(s, p.id)) {
			return
		}
	}
	if fits(c, roomToJoin(c, g, c.Args[3])) {
		s, claimed := k.carryOut(c, item, g, chosen)
		c.Out.Array(3)
		writeID(c, next)
		k.write(c, s, claimed)
		writeIDs(c, deleted)
	}
}
