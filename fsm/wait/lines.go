package wait

import (
	"maps"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

// Lines is every line in the cluster.
type Lines struct {
	keys   *keyspace.Keyspace
	pauses command.Pauses
	byKey  map[lineKey]*line
	logs   logLines
	// byNode has the waiters by node and connection.
	byNode     map[uint64]map[uint64]*Waiter
	lastTicket uint64
	bytes      int64
	// touched lines are yet to be walked. There are none between entries.
	touched []*line
	// touchedBefore is their number when the trial under way began.
	touchedBefore int
	// stalled lines have elements for a waiter and await its node's batch. Each entry walks them again.
	stalled   []lineKey
	isStalled map[lineKey]bool
}

// New returns no lines, on the keys of a keyspace.
func New(keys *keyspace.Keyspace) *Lines {
	return &Lines{keys: keys, byKey: map[lineKey]*line{}, logs: logLines{}, byNode: map[uint64]map[uint64]*Waiter{}, isStalled: map[lineKey]bool{}}
}

// Reset forgets every line.
func (all *Lines) Reset() {
	pauses := all.pauses
	*all = *New(all.keys)
	all.Heed(pauses)
}

// Heed has waiters pass over the values that are paused. It must come before any waits.
func (all *Lines) Heed(pauses command.Pauses) { all.pauses = pauses }

// join puts a new waiter at the back of its lines.
func (all *Lines) join(w *Waiter) {
	if all.Drop(w.Client); all.byNode[w.Client.Node] == nil {
		all.byNode[w.Client.Node] = map[uint64]*Waiter{}
	}
	all.lastTicket++
	w.Ticket = all.lastTicket
	all.bytes += waiterBytes(w.Command.Args, len(w.places))
	all.byNode[w.Client.Node][w.Client.Conn] = w
	for i := range w.places {
		p := &w.places[i]
		l := all.byKey[p.key]
		if l == nil {
			l = &line{key: p.key}
			all.byKey[p.key] = l
			all.logs.add(l)
		}
		l.length++
		l.laneOf(w.member).add(p)
	}
}

func (all *Lines) leave(w *Waiter) {
	delete(all.byNode[w.Client.Node], w.Client.Conn)
	all.bytes -= waiterBytes(w.Command.Args, len(w.places))
	for i := range w.places {
		key := w.places[i].key
		l := all.byKey[key]
		l.laneOf(w.member).remove(&w.places[i])
		if l.length--; l.length == 0 {
			delete(all.byKey, key)
			all.logs.remove(key)
		} else if all.isStalled[key] {
			all.touch(key) // It may have stalled at this waiter.
		}
	}
}

// Drop ends a connection's wait, if it has one.
func (all *Lines) Drop(who command.Client) {
	if w := all.byNode[who.Node][who.Conn]; w != nil {
		all.leave(w)
	}
}

// DropNode ends the waits of all of a node's connections.
func (all *Lines) DropNode(node uint64) {
	for _, w := range all.waitersOf(node) {
		all.leave(w)
	}
	delete(all.byNode, node)
}

func (all *Lines) waitersOf(node uint64) []*Waiter {
	return slices.SortedFunc(maps.Values(all.byNode[node]), byTicket)
}

// Waiter returns a connection's waiter, or nil.
func (all *Lines) Waiter(who command.Client) *Waiter { return all.byNode[who.Node][who.Conn] }

// HoldsNode reports whether any of a node's connections is.
func (all *Lines) HoldsNode(node uint64) bool { return len(all.byNode[node]) > 0 }

// Touch has the lines on a key walked, since its value has changed.
func (all *Lines) Touch(key keyspace.Key, kind keyspace.Kind) {
	all.touch(lineKey{Key: key, kind: kind})
	all.TouchLog(key)
}

// TouchNode has the lines of a node's waiters walked, since it is no longer absent.
func (all *Lines) TouchNode(node uint64) {
	for _, w := range all.waitersOf(node) {
		all.touchLinesOf(w)
	}
}

func (all *Lines) touch(key lineKey) {
	if len(all.byKey) == 0 {
		return
	}
	if l := all.byKey[key]; l != nil {
		all.touchLine(l)
	}
}

func (all *Lines) touchLine(l *line) {
	if !l.touched {
		l.touched = true
		all.touched = append(all.touched, l)
	}
}

func (all *Lines) touchLinesOf(w *Waiter) {
	for i := range w.places {
		all.touch(w.places[i].key)
	}
}

func (all *Lines) stall(key lineKey) {
	if !all.isStalled[key] {
		all.isStalled[key] = true
		all.stalled = append(all.stalled, key)
	}
}

// RetryStalled starts an entry, whose batches may let stalled lines move.
func (all *Lines) RetryStalled() {
	for _, key := range all.stalled {
		all.touch(key)
		delete(all.isStalled, key)
	}
	all.stalled = nil
}

// Count counts a key's waiters, but for those of absent members.
func (all *Lines) Count(key keyspace.Key, kind keyspace.Kind) (count int) {
	if l := all.byKey[lineKey{Key: key, kind: kind}]; l != nil {
		for _, lane := range l.lanes {
			if !lane.member.IsAbsent() {
				count += lane.places.Len()
			}
		}
	}
	return count
}

// Keys yields the key of each line that takes elements, in no fixed order.
func (all *Lines) Keys(yield func(keyspace.Key) bool) {
	for key := range all.byKey {
		if key.manner == command.Taking && !yield(key.Key) {
			return
		}
	}
}

// Begin implements trial.Part. Nothing waits or is served during a trial, so only touches need undoing.
func (all *Lines) Begin(*undo.Log) { all.touchedBefore = len(all.touched) }

// End implements trial.Part.
func (all *Lines) End(undone bool) {
	if undone {
		for _, l := range all.touched[all.touchedBefore:] {
			l.touched = false
		}
		all.touched = slices.Delete(all.touched, all.touchedBefore, len(all.touched))
	}
}
