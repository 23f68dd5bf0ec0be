package wait

import (
	"cmp"
	"container/list"
	"iter"
	"math"
	"strings"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// lineKey is a key, the kind of value awaited there, and how that is to be used.
type lineKey struct {
	keyspace.Key
	kind   keyspace.Kind
	manner command.Manner
	group  string
}

func compareLineKeys(a, b lineKey) int {
	return cmp.Or(cmp.Compare(a.DB, b.DB), strings.Compare(a.Name, b.Name), cmp.Compare(a.kind, b.kind),
		cmp.Compare(a.manner, b.manner), strings.Compare(a.group, b.group))
}

// supply is what a value has for a line.
type supply struct {
	count int
	// last is the position of the last element, for a line that follows.
	last command.Position
}

// supplyFrom takes nil for a missing key.
func (k lineKey) supplyFrom(item *keyspace.Item) supply {
	var value keyspace.Value
	if item != nil && item.Value.Kind() == k.kind {
		value = item.Value
	}
	switch k.manner {
	case command.Taking:
		if value, ok := value.(Awaitable); ok {
			return supply{count: value.Available()}
		}
	case command.InGroup:
		if value, ok := value.(Log); ok {
			if count, exists := value.Unread(k.group); exists {
				return supply{count: count}
			}
		}
		return supply{count: math.MaxInt} // There is an error for every waiter.
	case command.Following:
		if value, ok := value.(Log); ok {
			return supply{count: math.MaxInt, last: value.Last()}
		}
	}
	return supply{}
}

// place is a waiter in one of its lines.
type place struct {
	*Waiter
	key lineKey
	// after is the waiter's position, in a line that follows.
	after   command.Position
	element *list.Element
}

func (p *place) isReady(s supply) bool {
	return p.need <= s.count && (p.key.manner != command.Following || p.after.Compare(s.last) < 0)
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
	member Member
	places list.List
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

// heads yields, for each member that is not absent, its oldest waiter that is ready.
func (l *line) heads(s supply) iter.Seq[*Waiter] {
	return func(yield func(*Waiter) bool) {
		for _, lane := range l.lanes {
			if head := lane.head(s); head != nil && !yield(head) {
				return
			}
		}
	}
}

func (l *lane) add(p *place) {
	if p.need == 0 {
		l.undemanding++
	}
	p.element = l.places.PushBack(p)
}

func (l *lane) remove(p *place) {
	if l.places.Remove(p.element); p.need == 0 {
		l.undemanding--
	}
}

func (l *lane) head(s supply) *Waiter {
	for w := range l.ready(s) {
		return w
	}
	return nil
}

// ready yields the waiters that a supply satisfies, oldest first. An absent member has none.
func (l *lane) ready(s supply) iter.Seq[*Waiter] {
	return func(yield func(*Waiter) bool) {
		if l.member.IsAbsent() || s.count == 0 && l.undemanding == 0 {
			return
		}
		for element := l.places.Front(); element != nil; element = element.Next() {
			if p := element.Value.(*place); p.isReady(s) && !yield(p.Waiter) {
				return
			}
		}
	}
}

// next returns the waiter whose turn it is, or nil.
func (l *line) next(s supply) (oldest *Waiter) {
	for head := range l.heads(s) {
		if oldest == nil || head.Ticket < oldest.Ticket {
			oldest = head
		}
	}
	return oldest
}
