package wait

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// Serve walks the lines that were touched, and those that serving touches in turn. now is Unix time.
// resume runs a waiter's command again, and reports whether that ended its wait.
func (all *Lines) Serve(now int64, resume func(*Waiter) bool) {
	for i := 0; i < len(all.touched); i++ {
		l := all.touched[i]
		if l.key.manner == command.Following {
			all.walkFollowers(l, now, resume)
		} else {
			all.walk(l, now, resume)
		}
		l.touched = false
	}
	clear(all.touched)
	all.touched = all.touched[:0]
}

// walk serves a line strictly in order. It stalls at a waiter that cannot be served in
// this entry, so elements go to waiters in the same order as on a single server.
func (all *Lines) walk(l *line, now int64, resume func(*Waiter) bool) {
	for {
		next := l.next(all.supply(l.key, now))
		if next == nil {
			return
		}
		if !next.member.CanBeServed() || !resume(next) {
			all.stall(l.key)
			return
		}
		all.leave(next)
	}
}

// supply is nothing while the value is paused, so its line neither moves nor asks for batches.
func (all *Lines) supply(key lineKey, now int64) supply {
	item := all.keys.Peek(key.Key, now)
	if item != nil && key.manner == command.Taking {
		if paused, _ := all.pauses.Paused(item); paused {
			item = nil
		}
	}
	return key.supplyFrom(item)
}

// HeldForOlder implements command.Lines. A resumed waiter passes older ones that this
// entry could serve, because Redis too lets it take from the first of its keys.
func (all *Lines) HeldForOlder(c *command.Call, item *keyspace.Item, manner command.Manner, group string) bool {
	l := all.byKey[lineKey{item.Key, item.Value.Kind(), manner, group}]
	if l == nil {
		return false
	}
	for head := range l.heads(l.key.supplyFrom(item)) {
		if c.Ticket == 0 || head.Ticket < c.Ticket && !head.member.CanBeServed() {
			return true
		}
	}
	return false
}

// Awaited returns the nodes that should send a batch, because their waiters would be served.
func (all *Lines) Awaited(now int64) (nodes []uint64) {
	for _, key := range all.stalled {
		l := all.byKey[key]
		if l == nil {
			continue
		}
		s := all.supply(key, now)
		heads := slices.SortedFunc(l.heads(s), byTicket)
		for _, head := range heads[:min(len(heads), max(s.count, 1))] {
			if !slices.Contains(nodes, head.Client.Node) {
				nodes = append(nodes, head.Client.Node)
			}
		}
	}
	return nodes
}

// IsIdle reports whether a connection has a waiter whose keys have nothing for it: neither elements nor a value of the wrong kind.
func (all *Lines) IsIdle(c *command.Call, who command.Client) bool {
	w := all.Waiter(who)
	return w != nil && !slices.ContainsFunc(w.places, func(p place) bool {
		item := all.keys.Peek(p.key.Key, c.Now)
		c.Weigh(command.NewKeySteps)
		return item != nil && item.Value.Kind() != p.key.kind || p.isReady(all.supply(p.key, c.Now))
	})
}
