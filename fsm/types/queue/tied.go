package queue

import (
	"cmp"

	"github.com/tidwall/btree"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

// TiedGraceMillis keeps a node's tied leases through a short absence, such as an election.
const TiedGraceMillis = 1000

// tiedLease names a lease that was taken TIED, and so ends when its owner disconnects.
type tiedLease struct {
	owner command.Client
	id    uint64
	key   keyspace.Key
}

// tiedLeases are in the order of their owners, and then of their ids.
type tiedLeases struct {
	// live is derived from the queues' holds.
	live *btree.BTreeG[tiedLease]
	// disconnected has the owners that are gone, each with the last lease id given out before it went.
	disconnected *btree.BTreeG[tiedLease]
}

func newTiedLeases() tiedLeases {
	less := func(a, b tiedLease) bool { return cmp.Or(a.owner.Compare(b.owner), cmp.Compare(a.id, b.id)) < 0 }
	options := btree.Options{NoLocks: true}
	return tiedLeases{btree.NewBTreeGOptions(less, options), btree.NewBTreeGOptions(less, options)}
}

func (all *tiedLeases) len() int { return all.live.Len() }

func (all *tiedLeases) add(log *undo.Log, t tiedLease) {
	if all.live.Set(t); log != nil {
		log.AddFunc(func() { all.live.Delete(t) }, 0)
	}
}

func (all *tiedLeases) remove(log *undo.Log, owner command.Client, id uint64) {
	if t, found := all.live.Delete(tiedLease{owner: owner, id: id}); found && log != nil {
		log.AddFunc(func() { all.live.Set(t) }, 0)
	}
}

func (all *tiedLeases) flush(log *undo.Log, db int) {
	for _, t := range all.live.Items() {
		if t.key.DB == db {
			all.remove(log, t.owner, t.id)
		}
	}
}

func (all *tiedLeases) swap(swap keyspace.Swap) {
	for _, t := range all.live.Items() {
		if swap.Has(t.key.DB) {
			t.key.DB = swap.Of(t.key.DB)
			all.live.Set(t)
		}
	}
}

// first returns the oldest lease of the lowest of a node's connections, from first to last, that has one.
func (all *tiedLeases) first(node, first, last uint64) (t tiedLease, found bool) {
	all.live.Ascend(tiedLease{owner: command.Client{Node: node, Conn: first}}, func(next tiedLease) bool {
		t, found = next, next.owner.Node == node && next.owner.Conn <= last
		return false
	})
	return t, found
}

// nextToEnd returns a lease of the first owner that has disconnected. If that has none left, it forgets the owner.
func (all *tiedLeases) nextToEnd() (t tiedLease, found bool) {
	gone, _ := all.disconnected.Min()
	if t, found = all.first(gone.owner.Node, gone.owner.Conn, gone.owner.Conn); found && t.id <= gone.id {
		return t, true
	}
	all.disconnected.Delete(gone)
	return t, false
}
