package fsm

import (
	"bytes"
	"cmp"
	"container/list"
	"slices"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

// wants is what a handler waits for.
type wants struct {
	names         [][]byte
	kind          keyspace.Kind
	need          int
	timeoutMillis int64
}

// waiter is a parked command.
type waiter struct {
	// ticket rises with each waiter in the cluster.
	ticket  uint64
	member  *member
	client  client
	resp3   bool
	command entry.Command
	keys    []lineKey
	need    int
	// places has the waiter's place in the line of each of keys.
	places []*list.Element
}

func newWaiter(member *member, conn uint64, op entry.Op, wants *wants) *waiter {
	w := &waiter{member: member, client: client{member.Last.Node, conn}, resp3: op.RESP3, need: wants.need, command: entry.Command{DB: op.Commands[0].DB}}
	for _, arg := range op.Commands[0].Args {
		w.command.Args = append(w.command.Args, bytes.Clone(arg))
	}
	for _, name := range wants.names {
		w.keys = append(w.keys, lineKey{keyspace.Key{DB: w.command.DB, Name: string(name)}, wants.kind})
	}
	return w
}

func waiterBytes(args [][]byte, keys int) int64 { return 2*argumentBytes(args) + int64(keys)*placeCost }

func byTicket(a, b *waiter) int { return cmp.Compare(a.ticket, b.ticket) }

// park walks the new waiter's lines too: if it yielded on one key, a later one may
// have elements, and that line must stall or nothing would ever come back to it.
func (m *Machine) park(w *waiter) {
	m.lines.join(w)
	m.lines.touchLinesOf(w)
	m.serveWaiters()
}

// serveWaiters walks the lines that were touched, and those that serving touches in turn.
func (m *Machine) serveWaiters() {
	for i := 0; i < len(m.lines.touched); i++ {
		l := m.lines.touched[i]
		m.walk(l)
		l.touched = false
	}
	clear(m.lines.touched)
	m.lines.touched = m.lines.touched[:0]
}

// walk serves a line strictly in order. It stalls at a waiter that cannot be served in
// this entry, so elements go to waiters in the same order as on a single server.
func (m *Machine) walk(l *line) {
	for {
		next := l.next(m.available(l.key))
		if next == nil {
			return
		}
		if !next.member.canBeServed() || !m.resume(next) {
			m.lines.stall(l.key)
			return
		}
	}
}

func (m *Machine) available(key lineKey) int {
	if item := m.keys.Peek(key.Key, m.now.Wall); item != nil && item.Value.Kind() == key.kind {
		return item.Value.Len()
	}
	return 0
}

// resume runs a waiter's command again and reports whether that ended its wait.
func (m *Machine) resume(w *waiter) bool {
	a := w.member.answer
	start := a.served.Mark()
	c := m.begin(w.client, w.resp3, &a.served, alone)
	c.resumed = w
	c.dispatch(w.command)
	if a.steps += m.rules.turnSteps(c.steps, 1); c.wants != nil {
		return false
	}
	m.lines.leave(w)
	head, tail := RepliesSince(&a.served, start)
	a.Served = append(a.Served, entry.Served{Conn: w.client.conn, Reply: head, Tail: tail, Holds: m.holdsFor(w.client)})
	return true
}

// Awaited returns the last batch of each node that should send another, because its waiters would be served.
func (m *Machine) Awaited() (last []entry.BatchID) {
	for _, key := range m.lines.stalled {
		l := m.lines.byKey[key]
		if l == nil {
			continue
		}
		available := m.available(key)
		heads := slices.SortedFunc(l.heads(available), byTicket)
		for _, head := range heads[:min(len(heads), max(available, 1))] {
			if !slices.Contains(last, head.member.Last) {
				last = append(last, head.member.Last)
			}
		}
	}
	return last
}
