package wait

import (
	"container/list"
	"iter"

	"raftlist/fsm/keyspace"
)

// lineKey is a key and the kind of value awaited there.
type lineKey struct {
	keyspace.Key
	kind keyspace.Kind
}

// line is the waiters on one key. It has a lane for each member, so that
// passing over an absent member's waiters costs nothing however many they are.
type line struct {
	key     lineKey
	lanes   []*lane
	length  int
	touched bool
}

type lane struct {
	member  Member
	waiters list.List
	// undemanding counts the waiters that need no element, only their turn.
	undemanding int
}

func (l *line) laneOf(member Member) *lane {
	for _, lane := range l.lanes {
		if lane.member == member {
			return lane
		}
	}
	l.lanes = append(l.lanes, &lane{member: member})
	return l.lanes[len(l.lanes)-1]
}

// heads yields, for each member that is not absent, its oldest waiter that so many elements satisfy.
func (l *line) heads(available int) iter.Seq[*Waiter] {
	return func(yield func(*Waiter) bool) {
		for _, lane := range l.lanes {
			if head := lane.head(available); head != nil && !yield(head) {
				return
			}
		}
	}
}

func (l *lane) add(w *Waiter) *list.Element {
	if w.need == 0 {
		l.undemanding++
	}
	return l.waiters.PushBack(w)
}

func (l *lane) remove(place *list.Element) {
	if l.waiters.Remove(place).(*Waiter).need == 0 {
		l.undemanding--
	}
}

func (l *lane) head(available int) *Waiter {
	if l.member.IsAbsent() || available == 0 && l.undemanding == 0 {
		return nil
	}
	for place := l.waiters.Front(); place != nil; place = place.Next() {
		if w := place.Value.(*Waiter); w.need <= available {
			return w
		}
	}
	return nil
}

// next returns the waiter whose turn it is, or nil.
func (l *line) next(available int) (oldest *Waiter) {
	for head := range l.heads(available) {
		if oldest == nil || head.Ticket < oldest.Ticket {
			oldest = head
		}
	}
	return oldest
}
