package fsm

import (
	"cmp"
	"slices"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

const (
	// surveyKeys is how many keys, queue states and lines one step of a survey looks at, of each.
	surveyKeys = 10_000
	// A survey passes over longer names, since each look-up hashes all of the name.
	maxSurveyedNameBytes = 16 << 10
)

// Queues returns the deepest lists and queues, deepest first, and changes nothing.
// It is one step of a Survey, so among very many keys it can miss some.
func (m *Machine) Queues(limit int) []QueueStats {
	queues, _ := new(Survey).Step(m, limit)
	return queues
}

// Survey finds the deepest queues in steps of bounded work, between which entries may
// be applied. It remembers what it found, so it can go round the keys for ever.
type Survey struct {
	lists, states scanPosition
	deepest       []keyspace.Key
	troubles      troubles
}

// Step looks at more keys, and returns current figures for the deepest queues seen
// so far. It reports whether it came to the last key; the next step then starts over.
func (s *Survey) Step(m *Machine, limit int) (queues []QueueStats, finished bool) {
	best := ranking{machine: m, limit: limit}
	for _, key := range s.deepest {
		best.offer(key)
	}
	// The expiry of a queue's state is only its next timer, so nothing there counts as expired.
	s.states.advance(m.queues.keys, 0, func(item *keyspace.Item) {
		best.offer(item.Key)
		s.troubles.note(item.Key, item.Value.(*queue.Queue))
	})
	s.troubles.keepLatest(limit)
	s.lists.advance(m.keys, m.now.Wall, func(item *keyspace.Item) {
		// A list that has more than its elements is offered with the states.
		if item.Value.Kind() == keyspace.List && best.admits(rank{item.Key, item.Value.Len(), 0}) {
			best.offer(item.Key)
		}
	})
	left := surveyKeys
	for line := range m.lines.byKey {
		if left--; left < 0 {
			break
		}
		best.offer(line.Key)
	}

	s.deepest = s.deepest[:0]
	for _, r := range best.ranks {
		s.deepest = append(s.deepest, r.Key)
		queues = append(queues, m.surveyStats(r.Key))
	}
	if finished = s.lists.db == entry.Databases && s.states.db == entry.Databases; finished {
		s.lists, s.states = scanPosition{}, scanPosition{}
		s.troubles.startOver()
	}
	return queues, finished
}

func (m *Machine) surveyStats(key keyspace.Key) QueueStats {
	policy, _ := m.queues.resolve(key)
	return m.queueStats(key, policy, m.now.Wall)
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
	machine *Machine
	limit   int
	ranks   []rank
}

func (r *ranking) admits(candidate rank) bool {
	return len(r.ranks) < r.limit || r.limit > 0 && candidate.compare(r.ranks[r.limit-1]) < 0
}

func (r *ranking) offer(key keyspace.Key) {
	if len(key.Name) > maxSurveyedNameBytes {
		return
	}
	m := r.machine
	s := m.occupancy(key, m.now.Wall)
	candidate := rank{key, s.Ready + s.Leased + s.Delayed + s.Held, s.Waiting}
	if candidate == (rank{Key: key}) && m.queues.find(key) == nil || !r.admits(candidate) {
		return
	}
	if at, found := slices.BinarySearchFunc(r.ranks, candidate, rank.compare); !found {
		r.ranks = slices.Insert(r.ranks, at, candidate)
		r.ranks = r.ranks[:min(len(r.ranks), r.limit)]
	}
}
