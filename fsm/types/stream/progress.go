package stream

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// Added is how many entries an item of this Kind has ever had.
func Added(item *keyspace.Item) int64 { return streamOf(item).added }

// GroupCount is how many groups an item of this Kind has.
func GroupCount(item *keyspace.Item) int { return streamOf(item).groups.Len() }

// LastDelivered is the id up to which a group has read an item of this Kind.
func LastDelivered(item *keyspace.Item, group string) (id string, found bool) {
	g, found := streamOf(item).groups.Get(group)
	if !found {
		return "", false
	}
	return string(g.last.appendTo(nil)), true
}

// Progress is how far behind a stream's groups are. With no group, every entry counts as unread.
type Progress struct {
	// Unread is the greatest lag, and Pending the sum over the groups.
	Unread, Pending int64
	// AtLeast says that the slowest group's lag is unknown, so that more may be unread.
	AtLeast bool
	// Cursor is the slowest group's, and Oldest the id of the oldest unread entry. Both are of use only if there is one.
	Cursor, Oldest command.Position
}

// ProgressOf looks at so many groups of an item of this Kind, in the order of their names. It reads no block.
func ProgressOf(item *keyspace.Item, groups int) Progress { return streamOf(item).progress(groups) }

func (s *stream) progress(groups int) (p Progress) {
	if s.groups.Len() == 0 {
		return Progress{Unread: int64(s.length), Oldest: s.firstID().position()}
	}
	var slowest *group
	oldest := maxID
	s.groups.Scan(func(_ string, g *group) bool {
		if p.Pending += int64(g.pending.Len()); s.hasUnread(g) {
			lag, known := s.lag(g)
			if p.Unread = max(p.Unread, lag, 1); slowest == nil || g.last.before(slowest.last) {
				slowest, p.AtLeast = g, !known
			}
			if id, found := g.returned.Min(); found && id.before(oldest) {
				oldest = id
			}
		}
		groups--
		return groups > 0
	})
	if slowest != nil {
		if next := s.roughlyAfter(slowest.last); next.before(oldest) {
			oldest = next
		}
		p.Cursor, p.Oldest = slowest.last.position(), oldest.position()
	}
	return p
}

// roughlyAfter returns the first id above one, or maxID. Where only a block could tell, it returns the id that it was given.
func (e *entries) roughlyAfter(id entryID) entryID {
	next := maxID
	e.overlapping(after(id), upwards, func(r run) bool {
		switch {
		case id.before(r.firstID()):
			next = r.firstID()
		case r.sealed != nil:
			next = id
		default:
			next = r.chunk.slots[r.chunk.countUpTo(id)].id
		}
		return false
	})
	return next
}
