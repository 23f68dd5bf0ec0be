package queue

import (
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
)

// Stats describes one queue.
type Stats struct {
	keyspace.Key
	Ready, Leased, Delayed, Held, Reclaimable, Waiting, Dead int
	Totals
}

// View gives figures about queues, and changes nothing. It is valid until the next entry.
type View struct {
	store    *store
	policies *policyTable
	// lists is the keyspace that users see, in which keys expire by now.
	lists   *keyspace.Keyspace
	now     int64
	waiters Waiters
}

func (v View) at(now int64) View {
	v.now = now
	return v
}

func (v View) stats(key keyspace.Key, policy queuePolicy) Stats {
	stats := v.occupancy(key)
	stats.Dead = v.listLength(keyspace.Key{DB: key.DB, Name: policy.DeadLetterOf(key.Name)})
	return stats
}

func (v View) listLength(key keyspace.Key) int {
	if item := v.lists.Peek(key, v.now); item != nil && item.Value.Kind() == list.Kind {
		return item.Value.Len()
	}
	return 0
}

// occupancy is stats without Dead, which takes a search of the policies.
func (v View) occupancy(key keyspace.Key) Stats {
	q := v.store.find(key)
	stats := Stats{Key: key, Ready: v.listLength(key), Leased: q.Count(leased), Delayed: q.Count(delayed),
		Held: q.Count(stuck), Reclaimable: q.Count(claimed), Waiting: v.waiters.Count(key, list.Kind)}
	if q != nil {
		stats.Totals = q.Totals
	}
	return stats
}
