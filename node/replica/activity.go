package replica

import (
	"sync/atomic"

	"raftlist/fsm"
)

// activity sums up the machine's counts, so that they outlast a restore and can be read while it is busy.
type activity struct{ hits, misses, expiredKeys, refusals atomic.Int64 }

// collect needs the machine's lock.
func (a *activity) collect(m *fsm.Machine) {
	if taken := m.TakeActivity(); taken != (fsm.Activity{}) {
		a.hits.Add(taken.Hits)
		a.misses.Add(taken.Misses)
		a.expiredKeys.Add(taken.ExpiredKeys)
		a.refusals.Add(taken.Refusals)
	}
}

// Activity returns the counts since the node started. It never waits.
func (r *Replica) Activity() fsm.Activity {
	a := &r.activity
	return fsm.Activity{Hits: a.hits.Load(), Misses: a.misses.Load(), ExpiredKeys: a.expiredKeys.Load(), Refusals: a.refusals.Load()}
}
