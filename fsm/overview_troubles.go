package fsm

import (
	"slices"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

// Troubled returns current figures for the queues that were last seen to get a dead letter or to hold
// elements, latest first. There are up to the last step's limit, less those that it found among the deepest.
func (s *Survey) Troubled(m *Machine) (queues []QueueStats) {
	for _, key := range slices.Backward(s.troubles.latest) {
		if !slices.Contains(s.deepest, key) && m.queues.find(key) != nil {
			queues = append(queues, m.surveyStats(key))
		}
	}
	return queues
}

// troubles orders queues by when their trouble changed, not by its size, or old dead letters could hide new ones.
type troubles struct {
	now, before map[keyspace.Key]trouble // in this round of the survey, and in the last
	latest      []keyspace.Key           // oldest first
}

type trouble struct {
	deadLettered int64
	holds        bool
}

func (t *troubles) note(key keyspace.Key, q *queue.Queue) {
	found := trouble{q.Totals.DeadLettered, q.Count(queue.Stuck) > 0}
	if found == (trouble{}) || len(key.Name) > maxSurveyedNameBytes {
		return
	}
	if t.now == nil {
		t.now = map[keyspace.Key]trouble{}
	}
	if t.now[key] = found; found != t.before[key] {
		t.latest = append(t.latest, key)
	}
}

// keepLatest leaves each queue once, and at most limit of them.
func (t *troubles) keepLatest(limit int) {
	var kept []keyspace.Key
	for _, key := range slices.Backward(t.latest) {
		if len(kept) < limit && !slices.Contains(kept, key) {
			kept = append(kept, key)
		}
	}
	slices.Reverse(kept)
	t.latest = kept
}

func (t *troubles) startOver() { t.now, t.before = nil, t.now }
