package queue

import (
	"slices"

	"raftlist/fsm/keyspace"
)

// Failing returns current figures for the queues that were last seen to get a dead letter or to hold elements, latest first,
// and then for those with the oldest elements. There are up to the last step's limit of each, less those that it found among the deepest.
func (s *Survey) Failing(v View) (queues []Stats) {
	shown := slices.Clone(s.deepest)
	show := func(key keyspace.Key, exists bool) {
		if exists && !slices.Contains(shown, key) {
			shown, queues = append(shown, key), append(queues, v.Stats(key))
		}
	}
	for _, key := range slices.Backward(s.failures.latest) {
		show(key, v.store.find(key) != nil)
	}
	for _, key := range s.oldest {
		show(key, v.list(key) != nil)
	}
	return queues
}

// failures orders queues by when their failures changed, not by how many they are, or old dead letters could hide new ones.
type failures struct {
	now, before map[keyspace.Key]failure // in this round of the survey, and in the last
	latest      []keyspace.Key           // oldest first
}

type failure struct {
	deadLettered int64
	holds        bool
}

func (t *failures) note(key keyspace.Key, q *queueState) {
	found := failure{q.Totals.DeadLettered, q.Count(stuck) > 0}
	if found == (failure{}) || len(key.Name) > maxSurveyedNameBytes {
		return
	}
	if t.now == nil {
		t.now = map[keyspace.Key]failure{}
	}
	if t.now[key] = found; found != t.before[key] {
		t.latest = append(t.latest, key)
	}
}

// keepLatest leaves each queue once, and at most limit of them.
func (t *failures) keepLatest(limit int) {
	var kept []keyspace.Key
	for _, key := range slices.Backward(t.latest) {
		if len(kept) < limit && !slices.Contains(kept, key) {
			kept = append(kept, key)
		}
	}
	slices.Reverse(kept)
	t.latest = kept
}

func (t *failures) startOver() { t.now, t.before = nil, t.now }
