package fsm

import (
	"container/list"
	"iter"
	"slices"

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
	member  *member
	waiters list.List
	// undemanding counts the waiters that need no element, only their turn.
	undemanding int
}

func (l *line) laneOf(member *member) *lane {
	for _, lane := range l.lanes {
		if lane.member == member {
			return lane
		}
	}
	l.lanes = append(l.lanes, &lane{member: member})
	return l.lanes[len(l.lanes)-1]
}

// heads yields, for each member that is not absent, its oldest waiter that so many elements satisfy.
func (l *line) heads(available int) iter.Seq[*waiter] {
	return func(yield func(*waiter) bool) {
		for _, lane := range l.lanes {
			if head := lane.head(available); head != nil && !yield(head) {
				return
			}
		}
	}
}

func (l *lane) add(w *waiter) *list.Element {
	if w.need == 0 {
		l.undemanding++
	}
	return l.waiters.PushBack(w)
}

func (l *lane) remove(place *list.Element) {
	if l.waiters.Remove(place).(*waiter).need == 0 {
		l.undemanding--
	}
}

func (l *lane) head(available int) *waiter {
	if l.member.absent || available == 0 && l.undemanding == 0 {
		return nil
	}
	for place := l.waiters.Front(); place != nil; place = place.Next() {
		if w := place.Value.(*waiter); w.need <= available {
			return w
		}
	}
	return nil
}

// next returns the waiter whose turn it is, or nil.
func (l *line) next(available int) (oldest *waiter) {
	for head := range l.heads(available) {
		if oldest == nil || head.ticket < oldest.ticket {
			oldest = head
		}
	}
	return oldest
}

// lines is every line in the cluster.
type lines struct {
	byKey      map[lineKey]*line
	lastTicket uint64
	bytes      int64
	// touched lines are yet to be walked. There are none between entries.
	touched []*line
	// stalled lines have elements for a waiter and await its node's batch. Each entry walks them again.
	stalled   []lineKey
	isStalled map[lineKey]bool
}

func newLines() lines { return lines{byKey: map[lineKey]*line{}, isStalled: map[lineKey]bool{}} }

// join puts a new waiter at the back of its lines.
func (all *lines) join(w *waiter) {
	if earlier := w.member.waiters[w.client.conn]; earlier != nil {
		all.leave(earlier)
	}
	all.lastTicket++
	w.ticket = all.lastTicket
	all.bytes += waiterBytes(w.command.Args, len(w.keys))
	w.member.waiters[w.client.conn] = w
	for _, key := range w.keys {
		l := all.byKey[key]
		if l == nil {
			l = &line{key: key}
			all.byKey[key] = l
		}
		l.length++
		w.places = append(w.places, l.laneOf(w.member).add(w))
	}
}

func (all *lines) leave(w *waiter) {
	delete(w.member.waiters, w.client.conn)
	all.bytes -= waiterBytes(w.command.Args, len(w.keys))
	for i, key := range w.keys {
		l := all.byKey[key]
		l.laneOf(w.member).remove(w.places[i])
		if l.length--; l.length == 0 {
			delete(all.byKey, key)
		} else if all.isStalled[key] {
			all.touch(key) // It may have stalled at this waiter.
		}
	}
}

func (all *lines) touch(key lineKey) {
	if len(all.byKey) == 0 {
		return
	}
	if l := all.byKey[key]; l != nil && !l.touched {
		l.touched = true
		all.touched = append(all.touched, l)
	}
}

// untouch forgets all but the first of the touched lines.
func (all *lines) untouch(kept int) {
	for _, l := range all.touched[kept:] {
		l.touched = false
	}
	all.touched = slices.Delete(all.touched, kept, len(all.touched))
}

func (all *lines) touchAllOf(member *member) {
	for _, w := range member.waitersInOrder() {
		all.touchLinesOf(w)
	}
}

func (all *lines) touchLinesOf(w *waiter) {
	for _, key := range w.keys {
		all.touch(key)
	}
}

func (all *lines) stall(key lineKey) {
	if !all.isStalled[key] {
		all.isStalled[key] = true
		all.stalled = append(all.stalled, key)
	}
}

func (all *lines) retryStalled() {
	for _, key := range all.stalled {
		all.touch(key)
		delete(all.isStalled, key)
	}
	all.stalled = nil
}

// waiting counts a key's waiters, but for those of absent members.
func (all *lines) waiting(key keyspace.Key, kind keyspace.Kind) (count int) {
	if l := all.byKey[lineKey{key, kind}]; l != nil {
		for _, lane := range l.lanes {
			if !lane.member.absent {
				count += lane.waiters.Len()
			}
		}
	}
	return count
}

// heldForOlder reports whether an item's elements are due to a waiter older than the
// asker, which is nil for a new command. A resumed waiter passes older ones that this
// entry could serve, because Redis too lets it take from the first of its keys.
func (all *lines) heldForOlder(item *keyspace.Item, asker *waiter) bool {
	l := all.byKey[lineKey{item.Key, item.Value.Kind()}]
	if l == nil {
		return false
	}
	for head := range l.heads(item.Value.Len()) {
		if asker == nil || head.ticket < asker.ticket && !head.member.canBeServed() {
			return true
		}
	}
	return false
}
