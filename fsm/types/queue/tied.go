package queue

import (
	"cmp"
	"math"

	"github.com/tidwall/btree"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// TiedGraceMillis keeps a node's tied leases through a short absence, such as an election.
const TiedGraceMillis = 1000

// tiedLease names a lease that was taken TIED, and so ends when its owner disconnects.
type tiedLease struct {
	owner command.Client
	id    uint64
	key   keyspace.Key
}

func newTies() *btree.BTreeG[tiedLease] {
	return btree.NewBTreeGOptions(func(a, b tiedLease) bool {
		return cmp.Or(cmp.Compare(a.owner.Node, b.owner.Node), cmp.Compare(a.owner.Conn, b.owner.Conn), cmp.Compare(a.id, b.id)) < 0
	}, btree.Options{NoLocks: true})
}

// firstTie returns the oldest tie of the lowest of a node's connections, from first to last, that has one.
func (all *Queues) firstTie(node, first, last uint64) (t tiedLease, found bool) {
	all.tied.Ascend(tiedLease{owner: command.Client{Node: node, Conn: first}}, func(next tiedLease) bool {
		t, found = next, next.owner.Node == node && next.owner.Conn <= last
		return false
	})
	return t, found
}

// Holds reports whether a connection has tied leases.
func (all *Queues) Holds(who command.Client) bool {
	_, found := all.firstTie(who.Node, who.Conn, who.Conn)
	return found
}

// HoldsNode reports whether any of a node's connections has.
func (all *Queues) HoldsNode(node uint64) bool {
	_, found := all.firstTie(node, 0, math.MaxUint64)
	return found
}

// Disconnect ends a connection's tied leases.
func (all *Queues) Disconnect(who command.Client) { all.endTiedLeases(who.Node, who.Conn, who.Conn) }

// DisconnectNode ends those of all of a node's connections.
func (all *Queues) DisconnectNode(node uint64) { all.endTiedLeases(node, 0, math.MaxUint64) }

// endTiedLeases notes that a node's connections from first to last are gone. Their leases end as timer work.
func (all *Queues) endTiedLeases(node, first, last uint64) {
	for {
		t, found := all.firstTie(node, first, last)
		if !found {
			return
		}
		if all.parted.Set(tiedLease{owner: t.owner, id: all.lastID}); t.owner.Conn == last {
			return
		}
		first = t.owner.Conn + 1
	}
}

func (all *Queues) endPartedLease(c *command.Call) {
	gone, _ := all.parted.Min()
	t, found := all.firstTie(gone.owner.Node, gone.owner.Conn, gone.owner.Conn)
	if !found || t.id > gone.id {
		all.parted.Delete(gone)
		return
	}
	all.endHold(c, t.key, func(q *queueState) *hold { return q.Find(leased, t.id) })
}
