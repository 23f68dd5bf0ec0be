package stream

import (
	"bytes"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/reply"
)

// putBackCommand undoes the delivery of new entries whose reply reached nobody. Moving the group's cursor
// back would also deliver again what others have read since, so the group keeps them as returned.
// It takes a key, a group, a consumer, one of the two words below, and ids.
const (
	putBackCommand = "raftlist.xputback"
	wasPending     = "pending"
	wasNotPending  = "noack"
)

// takenIDs picks a key and an id for each entry out of XREADGROUP's reply.
func takenIDs(rendered []byte) (pairs [][]byte) {
	streams, rest := reply.Next(rendered)
	if streams.Kind != '*' && streams.Kind != '%' {
		return nil
	}
	for range streams.Number {
		if streams.Kind == '*' {
			_, rest = reply.Next(rest)
		}
		var key, entries, id reply.Item
		key, rest = reply.Next(rest)
		entries, rest = reply.Next(rest)
		for range entries.Number {
			_, rest = reply.Next(rest)
			id, rest = reply.Next(rest)
			_, rest = reply.Cut(rest)
			pairs = append(pairs, key.Text, id.Text)
		}
	}
	return pairs
}

// putBackRead trusts the arguments, since the read succeeded. Reading history took nothing.
func putBackRead(args, taken [][]byte) (commands [][][]byte) {
	r, _ := parseRead(args, 0)
	readNew, how := map[string]bool{}, wasPending
	for i, key := range r.keys {
		if wantsNew(r.ids[i]) {
			readNew[string(key)] = true
		}
	}
	if r.noAck {
		how = wasNotPending
	}
	for len(taken) > 0 {
		key := taken[0]
		putBacks := command.PutBacks{Prefix: [][]byte{[]byte(putBackCommand), key, r.group, r.consumer, []byte(how)}}
		for ; len(taken) > 0 && bytes.Equal(taken[0], key); taken = taken[2:] {
			putBacks.Add(maxIDBytes, taken[1])
		}
		if readNew[string(key)] {
			commands = append(commands, putBacks.Commands...)
		}
	}
	return commands
}

// putBack leaves alone an entry that has since been read again, claimed or acknowledged.
func putBack(c *command.Call) {
	item, g, ok := findGroup(c, c.Args[1], c.Args[2])
	if !ok {
		return
	}
	ids, ok := readIDs(c, c.Args[5:])
	if !ok {
		return
	}
	if c.Out.OK(); g == nil {
		return
	}
	e, expectsPending := editGroup(c, item, g), string(c.Args[4]) == wasPending
	who := findConsumer(c, e.group, c.Args[3])
	for _, id := range ids {
		p, isPending := e.pendingAt(id)
		if isPending != expectsPending || isPending && (who == nil || p.consumer != who.serial || p.deliveries != 1) {
			continue
		}
		if e.removePending(id); !e.last.before(id) && e.stream.has(id) {
			e.addReturned(id)
		}
	}
	c.Wake(item)
}

// forgettingSteps is the work of forgetReturned's search.
func (s *stream) forgettingSteps() int {
	if s.returned == 0 {
		return 0
	}
	return s.groups.Len() * (command.ListedSteps + command.TreeSteps(s.returned))
}

// forgetReturned is for entries that were removed. It is rare for any group to have a returned one.
func forgetReturned(c *command.Call, s *stream, removed span) {
	if s.returned == 0 {
		return
	}
	c.Weigh(s.forgettingSteps())
	for _, g := range slices.DeleteFunc(s.groups.Values(), func(g *group) bool { return g.returned.Len() == 0 }) {
		c.WeighChange(g.pendingSteps() * s.edit(g).removeReturned(removed))
	}
}
