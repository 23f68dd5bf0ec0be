package queue

import (
	"cmp"
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
)

// Stats describes one queue.
type Stats struct {
	keyspace.Key
	Ready, Leased, Delayed, Held, Reclaimable, Waiting int
	// Dead counts the queue's own dead letters, and DeadUnknown those in a list that it shares whose queue is not on record.
	Dead, DeadUnknown int
	Totals
	// Pushed and Popped count the elements that have entered and left the list. They can start again from 0.
	Pushed, Popped int64
	// OldestMillis is how long the oldest ready element has been in the list.
	OldestMillis int64
	// MaxLength is 0 for no limit.
	MaxLength int64
	Paused    bool
	// Terminal says that this is a dead-letter list or an archive, where old elements are no sign of trouble.
	Terminal bool
}

// LikelyDead is Dead, and as many of DeadUnknown as the queue can have caused.
func (s *Stats) LikelyDead() int {
	return s.Dead + max(min(s.DeadUnknown, int(s.DeadLettered)-s.Dead), 0)
}

// View gives figures about queues, and changes nothing. It is valid until the next entry.
type View struct {
	store    *store
	policies *policyTable
	drained  *drained
	// lists is the keyspace that users see, in which keys expire by now.
	lists   *keyspace.Keyspace
	now     entry.Time
	cluster uint64
	waiters Waiters
}

// At returns the view at a later time than the last entry's, so that ages go on rising in an idle cluster.
func (v View) At(now entry.Time) View {
	v.now = entry.Time{Wall: max(v.now.Wall, now.Wall), Cluster: max(v.now.Cluster, now.Cluster)}
	return v
}

func (v View) in(now entry.Time, cluster uint64) View {
	v.now, v.cluster = now, cluster
	return v
}

func (h *handlers) viewOf(c *command.Call) View {
	return h.view.in(entry.Time{Wall: c.Now, Cluster: c.Clock}, c.Cluster())
}

// Stats returns a queue's figures.
func (v View) Stats(key keyspace.Key) Stats { return v.statsOf(key, v.list(key)) }

// statsOf takes the key's list, or nil.
func (v View) statsOf(key keyspace.Key, item *keyspace.Item) Stats {
	policy, _ := v.policies.resolve(key)
	return v.stats(key, item, &policy)
}

func (v View) stats(key keyspace.Key, item *keyspace.Item, policy *queuePolicy) Stats {
	q := v.store.find(key)
	stats := Stats{Key: key, Ready: item.Len(), Leased: q.Count(leased), Delayed: q.Count(delayed), Held: q.Count(stuck),
		Reclaimable: q.Count(claimed), Waiting: v.waiters.Count(key, list.Kind), OldestMillis: v.oldestMillis(item),
		MaxLength: policy.Numbers[maxLengthField], Paused: policy.Paused(), Terminal: v.policies.byDB[key.DB].IsTerminal(key.Name)}
	if q != nil {
		stats.Totals = q.Totals
	}
	if v.store.tracksFlow {
		stats.Popped = v.drained.popped(key, item)
		stats.Pushed = stats.Popped + int64(stats.Ready)
	}
	dead := v.deadList(key, policy)
	stats.Dead, stats.DeadUnknown = dead.count()
	return stats
}

func (v View) oldestMillis(item *keyspace.Item) int64 {
	if item == nil {
		return 0
	}
	return max(v.now.Wall-list.TimelineOf(item).Earliest(v.unknownTime()), 0)
}

// unknownTime is when the elements from before the upgrade count as having entered.
func (v View) unknownTime() int64 {
	if v.store.tracksFlow {
		return v.store.trackedSince
	}
	return v.now.Wall
}

func (v View) isList(item *keyspace.Item) bool {
	return item != nil && item.Value.Kind() == list.Kind && !item.Expired(v.now.Wall)
}

// list returns the list at a key, or nil.
func (v View) list(key keyspace.Key) *keyspace.Item {
	if item := v.lists.Stored(key); v.isList(item) {
		return item
	}
	return nil
}

// state returns a key's queue, or nil. A key that is past its expiry has none.
func (v View) state(key keyspace.Key) *queueState {
	if item := v.lists.Stored(key); item != nil && item.Expired(v.now.Wall) {
		return nil
	}
	return v.store.find(key)
}

// DeadLetterList names the list that a queue's dead letters go to.
func (v View) DeadLetterList(key keyspace.Key) string {
	policy, _ := v.policies.resolve(key)
	return policy.DeadLetterOf(key.Name)
}

// Setting is a field of the policy in force.
type Setting struct {
	Name, Value string
	// From is the key or pattern for which it was set, or empty for the default.
	From string
}

// Policy returns every field of the policy that applies to a key.
func (v View) Policy(key keyspace.Key) (settings []Setting) {
	policies := &v.policies.byDB[key.DB]
	resolved, _ := policies.Resolve(key.Name)
	var from [fieldCount]string
	policies.eachFor(key.Name, func(policy *queuePolicy) {
		for field, has := range policy.Has {
			if has {
				from[field] = cmp.Or(from[field], policy.Pattern)
			}
		}
	})
	if own := policies.pausedByName(key.Name); own != nil {
		from[pausedField] = own.Pattern
	}
	for field := range fieldsIn(v.store.tracksFlow) {
		value := strconv.FormatInt(resolved.Numbers[field], 10)
		if field == deadLetterField {
			value = resolved.DeadLetterOf(key.Name)
		} else if resolved.isNone(field) {
			value = "none"
		}
		settings = append(settings, Setting{field.Info().Name, value, from[field]})
	}
	return settings
}
