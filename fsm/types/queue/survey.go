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
)

// Survey finds the deepest queues in steps of bounded work, between which entries may
// be applied. It remembers what it found, so it can go round the keys for ever.
type Survey struct {
	// Others, if set, is shown each key that is not a list, so that another survey needs no scan of its own.
	Others func(*keyspace.Item)

	lists, states scanPosition
	deepest       []keyspace.Key
	failures      failures
}

// Step looks at more keys, and returns current figures for the deepest queues seen
// so far. It reports whether it came to the last key; the next step then starts over.
func (s *Survey) Step(v View, limit int) (queues []Stats, finished bool) {
	best := ranking{view: v, limit: limit}
	for _, key := range s.deepest {
		best.offer(key)
	}
	// The expiry of a queue's state is only its next timer, so nothing there counts as expired.
	s.states.advance(v.store.states, 0, func(item *keyspace.Item) {
		best.offer(item.Key)
		s.failures.note(item.Key, item.Value.(*queueState))
	})
	s.failures.keepLatest(limit)
	s.lists.advance(v.lists, v.now, func(item *keyspace.Item) {
		switch isList := item.Value.Kind() == list.Kind; {
		case !isList && s.Others != nil:
			s.Others(item)
		// A list that has more than its elements is offered with the states.
		case isList && best.admits(rank{item.Key, item.Value.Len(), 0}):
			best.offer(item.Key)
		}
	})
	left := surveyKeys
	for key := range v.waiters.Keys {
		if left--; left < 0 {
			break
		}
		best.offer(key)
	}

	s.deepest = s.deepest[:0]
	for _, r := range best.ranks {
		s.deepest = append(s.deepest, r.Key)
		queues = append(queues, v.surveyStats(r.Key))
	}
	if finished = s.lists.db == entry.Databases && s.states.db == entry.Databases; finished {
		s.lists, s.states = scanPosition{}, scanPosition{}
		s.failures.startOver()
	}
	return queues, finished
}

func (v View) surveyStats(key keyspace.Key) Stats {
	policy, _ := v.policies.resolve(key)
	return v.stats(key, policy)
}

type scanPosition struct {
	db     int
	cursor uint64
}

func (p *scanPosition) advance(keys *keyspace.Keyspace, now int64, visit func(*keyspace.Item)) {
	for left := surveyKeys; p.db < entry.Databases; p.db++ {
		count, _ := keys.Len(p.db)
		if count > 0 && left <= 0 {
			return
		}
		if p.cursor = keys.Scan(p.db, p.cursor, left, now, visit); p.cursor != 0 {
			return
		}
		left -= count
	}
}

// rank orders queues by their elements, in the list or out of it, and then by their waiters.
type rank struct {
	keyspace.Key
	elements, waiting int
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(b.elements, a.elements), cmp.Compare(b.waiting, a.waiting), cmp.Compare(a.DB, b.DB), cmp.Compare(a.Name, b.Name))
}

// ranking keeps the best of the keys offered, in order and each once.
type ranking struct {
	view  View
	limit int
	ranks []rank
}

func (r *ranking) admits(candidate rank) bool {
	return len(r.ranks) < r.limit || r.limit > 0 && candidate.compare(r.ranks[r.limit-1]) < 0
}

func (r *ranking) offer(key keyspace.Key) {
	if len(key.Name) > maxSurveyedNameBytes {
		return
	}
	v := r.view
	s := v.occupancy(key)
	candidate := rank{key, s.Ready + s.Leased + s.Delayed + s.Held, s.Waiting}
	if candidate == (rank{Key: key}) && v.store.find(key) == nil || !r.admits(candidate) {
		return
	}
	if at, found := slices.BinarySearchFunc(r.ranks, candidate, rank.compare); !found {
		r.ranks = slices.Insert(r.ranks, at, candidate)
		r.ranks = r.ranks[:min(len(r.ranks), r.limit)]
	}
}
