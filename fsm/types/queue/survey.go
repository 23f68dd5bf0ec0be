package queue

import (
	"cmp"
	"slices"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
)

const (
	// surveyKeys is how many keys, queue states and lines one step of a survey looks at, of each.
	surveyKeys = 10_000
	// A survey passes over longer names, since each look-up hashes all of the name.
	maxSurveyedNameBytes = 16 << 10
	// notableAgeMillis is the age from which a survey shows a queue that is not deep.
	notableAgeMillis = 60_000
)

// Survey finds the deepest queues in steps of bounded work, between which entries may
// be applied. It remembers what it found, so it can go round the keys for ever.
type Survey struct {
	// Others, if set, is shown each key that is not a list, so that another survey needs no scan of its own.
	Others func(*keyspace.Item)

	db              int
	cursor          uint64
	deepest, oldest []keyspace.Key
	failures        failures
}

// Step looks at more keys, and returns current figures for the deepest queues seen
// so far. It reports whether it came to the last key; the next step then starts over.
func (s *Survey) Step(v View, limit int) (queues []Stats, finished bool) {
	deepest, oldest := ranking{limit: limit}, ranking{limit: limit}
	offer := func(key keyspace.Key, item *keyspace.Item) {
		q := v.store.find(key)
		if q != nil {
			s.failures.note(key, q)
		}
		if age := v.oldestMillis(item); age >= notableAgeMillis && !v.policies.byDB[key.DB].IsTerminal(key.Name) {
			oldest.offer(rank{Key: key, first: age})
		}
		r := rank{Key: key, first: int64(item.Len() + q.Count(leased) + q.Count(delayed) + q.Count(stuck)), second: int64(v.waiters.Count(key, list.Kind))}
		if r != (rank{Key: key}) || q != nil || v.drained.find(key) > 1 {
			deepest.offer(r)
		}
	}
	for _, key := range slices.Concat(s.deepest, s.oldest) {
		offer(key, v.list(key))
	}
	for left := surveyKeys; s.db < entry.Databases && (left > 0 || v.size(s.db) == 0); s.db++ {
		if s.cursor = v.scanKeys(s.db, s.cursor, left, offer, s.Others); s.cursor != 0 {
			break
		}
		left -= v.size(s.db)
	}
	left := surveyKeys
	for key := range v.waiters.Keys {
		if left--; left < 0 {
			break
		}
		if len(key.Name) <= maxSurveyedNameBytes {
			offer(key, v.list(key))
		}
	}
	s.failures.keepLatest(limit)

	s.deepest, s.oldest = deepest.keys(), oldest.keys()
	for _, key := range s.deepest {
		queues = append(queues, v.Stats(key))
	}
	if finished = s.db == entry.Databases; finished {
		s.db = 0
		s.failures.startOver()
	}
	return queues, finished
}

// size is the number of names in the largest of a database's tables.
func (v View) size(db int) int {
	keys, _ := v.lists.Len(db)
	states, _ := v.store.states.Len(db)
	return max(keys, states, v.drained.recent[db].popped.Len(), v.drained.older[db].popped.Len())
}

// rank orders queues by two figures, the greatest first.
type rank struct {
	keyspace.Key
	first, second int64
}

func (a rank) compare(b rank) int {
	if order := cmp.Or(cmp.Compare(b.first, a.first), cmp.Compare(b.second, a.second), cmp.Compare(a.DB, b.DB)); order != 0 {
		return order
	}
	return cmp.Compare(a.Name, b.Name)
}

// ranking keeps the best of the ranks offered, in order and each once.
type ranking struct {
	limit int
	ranks []rank
}

func (r *ranking) offer(candidate rank) {
	if len(r.ranks) == r.limit && (r.limit == 0 || candidate.compare(r.ranks[r.limit-1]) >= 0) {
		return
	}
	if at, found := slices.BinarySearchFunc(r.ranks, candidate, rank.compare); !found {
		r.ranks = slices.Insert(r.ranks, at, candidate)
		r.ranks = r.ranks[:min(len(r.ranks), r.limit)]
	}
}

func (r *ranking) keys() (keys []keyspace.Key) {
	for _, each := range r.ranks {
		keys = append(keys, each.Key)
	}
	return keys
}
