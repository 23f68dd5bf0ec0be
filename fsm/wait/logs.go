package wait

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// Log is a value that commands can follow, or read in groups.
type Log interface {
	// Last is the position of the last element, or zero if there is none.
	Last() command.Position
	// Unread is 0 if a group has nothing to read, and otherwise about how many elements it has.
	Unread(group string) (count int, exists bool)
}

// logLines has, by key, the lines that follow a log or read it in a group. They are sorted,
// since a restore may make them in another order.
type logLines map[keyspace.Key][]*line

func (all logLines) index(key lineKey) int {
	at, _ := slices.BinarySearchFunc(all[key.Key], key, func(l *line, key lineKey) int { return compareLineKeys(l.key, key) })
	return at
}

func (all logLines) add(l *line) {
	if l.key.manner != command.Taking {
		all[l.key.Key] = slices.Insert(all[l.key.Key], all.index(l.key), l)
	}
}

func (all logLines) remove(key lineKey) {
	switch {
	case key.manner == command.Taking:
	case len(all[key.Key]) == 1:
		delete(all, key.Key)
	default:
		at := all.index(key)
		all[key.Key] = slices.Delete(all[key.Key], at, at+1)
	}
}

// TouchLog has the lines on a log walked, since its key has changed or gone.
func (all *Lines) TouchLog(key keyspace.Key) {
	if len(all.logs) > 0 {
		for _, l := range all.logs[key] {
			all.touchLine(l)
		}
	}
}

// CountOnLog implements command.Lines.
func (all *Lines) CountOnLog(key keyspace.Key) int { return len(all.logs[key]) }

// Flush implements command.Lines.
func (all *Lines) Flush(c *command.Call, db int) {
	var flushed []*line
	for key, lines := range all.logs {
		if c.Weigh(command.ListedSteps); key.DB == db {
			flushed = append(flushed, lines...)
		}
	}
	slices.SortFunc(flushed, func(a, b *line) int { return compareLineKeys(a.key, b.key) })
	for _, l := range flushed {
		c.Weigh(command.TreeSteps(len(flushed)) * (1 + (len(l.key.Name)+len(l.key.group))/256))
		all.touchLine(l)
	}
}

// walkFollowers serves every follower that is ready and can be served. The line stalls only for the sake of the others.
func (all *Lines) walkFollowers(l *line, now int64, resume func(*Waiter) bool) {
	s, stalls := all.supply(l.key, now), false
	var ready []*Waiter
	for _, lane := range l.lanes {
		if lane.member.CanBeServed() {
			ready = slices.AppendSeq(ready, lane.ready(s))
		} else {
			stalls = stalls || lane.head(s) != nil
		}
	}
	slices.SortFunc(ready, byTicket)
	for _, w := range slices.Compact(ready) { // A waiter may name a key twice.
		if w.member.CanBeServed() && resume(w) {
			all.leave(w)
		} else {
			stalls = true
		}
	}
	if stalls {
		all.stall(l.key)
	}
}
