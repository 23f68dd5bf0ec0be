package queue

import (
	"raftlist/fsm/timers"
	"raftlist/fsm/undo"
)

// maxIdleQueues is how many queues of a database keep totals while they hold nothing else.
// Without a bound, keys that are used once would fill memory unseen.
const maxIdleQueues = 10_000

// idleQueues names a database's idle queues, by the time since which they are.
type idleQueues struct{ timers.Set[string] }

func (q *idleQueues) add(log *undo.Log, since int64, name string) {
	if q.Add(since, name); log != nil {
		log.Add(undo.Change{Target: q, Name: name, Number: uint64(since)}, 0)
	}
}

func (q *idleQueues) remove(log *undo.Log, since int64, name string) {
	if q.Remove(since, name) && log != nil {
		log.Add(undo.Change{Target: q, Name: name, Number: uint64(since), Index: 1}, len(name))
	}
}

func (q *idleQueues) Revert(change *undo.Change) {
	if existed := change.Index != 0; existed {
		q.Add(int64(change.Number), change.Name)
	} else {
		q.Remove(int64(change.Number), change.Name)
	}
}

func (q *idleQueues) empty(log *undo.Log) {
	if was := q.Set; log != nil {
		log.AddFunc(func() { q.Set = was }, 4*undo.ChangeCost)
	}
	q.Set = timers.New(func(a, b string) bool { return a < b })
}
