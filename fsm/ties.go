package fsm

import (
	"cmp"
	"math"

	"github.com/tidwall/btree"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
	"raftlist/fsm/timers"
)

// tiedGraceMillis keeps a node's tied leases through a short absence, such as an election.
const tiedGraceMillis = 1000

// tie is a lease that ends with its owner.
type tie struct {
	owner queue.Owner
	id    uint64
	key   keyspace.Key
}

func newTies() *btree.BTreeG[tie] {
	return btree.NewBTreeGOptions(func(a, b tie) bool {
		return cmp.Or(cmp.Compare(a.owner.Node, b.owner.Node), cmp.Compare(a.owner.Conn, b.owner.Conn), cmp.Compare(a.id, b.id)) < 0
	}, btree.Options{NoLocks: true})
}

// firstTie returns the oldest tie of the lowest of a node's connections, from first to last, that has one.
func (all *queues) firstTie(node, first, last uint64) (t tie, found bool) {
	all.tied.Ascend(tie{owner: queue.Owner{Node: node, Conn: first}}, func(next tie) bool {
		t, found = next, next.owner.Node == node && next.owner.Conn <= last
		return false
	})
	return t, found
}

func (m *Machine) hasTiedLeases(node, first, last uint64) bool {
	_, found := m.queues.firstTie(node, first, last)
	return found
}

// endTiedLeases notes that a node's connections from first to last are gone. Their leases end as timer work.
func (m *Machine) endTiedLeases(node, first, last uint64) {
	for {
		t, found := m.queues.firstTie(node, first, last)
		if !found {
			return
		}
		if m.queues.parted.Set(tie{owner: t.owner, id: m.queues.lastID}); t.owner.Conn == last {
			return
		}
		first = t.owner.Conn + 1
	}
}

func (c *call) endPartedLease() {
	all := c.machine.queues
	gone, _ := all.parted.Min()
	t, found := all.firstTie(gone.owner.Node, gone.owner.Conn, gone.owner.Conn)
	if !found || t.id > gone.id {
		all.parted.Delete(gone)
		return
	}
	c.endHold(t.key, func(q *queue.Queue) *queue.Hold { return q.Find(queue.Leased, t.id) })
}

func (m *Machine) endAbsentTies() {
	for _, member := range m.members {
		if m.tiedLeasesEnd(member) < m.now.Cluster {
			m.endTiedLeases(member.Last.Node, 0, math.MaxUint64)
		}
	}
}

func (m *Machine) tiedLeasesEnd(member *member) int64 {
	if member.absent && m.hasTiedLeases(member.Last.Node, 0, math.MaxUint64) {
		return member.absentSince + tiedGraceMillis
	}
	return timers.Never
}
