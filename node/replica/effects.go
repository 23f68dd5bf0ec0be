package replica

import (
	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
)

// Outbox has this node's batches. See package outbox for the methods.
type Outbox interface {
	Awaits(entry.BatchID) bool
	Finish(entry.Outcome)
	Wake(after entry.BatchID)
	Restoring(*fsm.Machine) (endBatch func())
	IsForeign(*entry.Batch) bool
	NeverSent(entry.BatchID) bool
}

// Followers are the nodes that forward their batches to this one. No method waits for a node.
type Followers interface {
	Linked(node uint64) bool
	Answer(*entry.Outcome)
	Hint(after entry.BatchID)
}

// Subscribers are this node's. No method waits for a client.
type Subscribers interface {
	Deliver([]pubsub.Event)
	DisconnectSubscribers()
}

// Monitors are this node's clients that have sent MONITOR. No method waits for a client.
type Monitors interface {
	fsm.Tracer
	Watched() bool
}

// effects are what an entry leaves the node to do. They point to nothing that a read can change.
type effects struct {
	outcomes []entry.Outcome
	events   []pubsub.Event
	// wakes has the last batch of each node that should send another.
	wakes []entry.BatchID
}

func (r *Replica) wantsOutcome(id entry.BatchID) bool {
	if id.Node == r.config.Self {
		return r.config.Outbox.Awaits(id)
	}
	return r.config.Followers.Linked(id.Node)
}

// wakes finds the nodes whose waiters a batch would serve, and this node if it is wrongly marked absent.
func (r *Replica) wakes(m *fsm.Machine) []entry.BatchID {
	wakes := m.Awaited()
	if m.Overlooked(r.config.Self) {
		wakes = append(wakes, m.Member(r.config.Self).Last)
	}
	return wakes
}

// carryOut must not be called with the machine's lock.
func (r *Replica) carryOut(todo effects) {
	r.effecting.begin()
	defer r.effecting.end()
	for i := range todo.outcomes {
		if outcome := &todo.outcomes[i]; outcome.ID.Node == r.config.Self {
			r.config.Outbox.Finish(*outcome)
		} else {
			r.config.Followers.Answer(outcome)
		}
	}
	if len(todo.events) > 0 {
		r.config.Subscribers.Deliver(todo.events)
	}
	// Each node wakes itself; the leader's hints only save time.
	for _, last := range todo.wakes {
		if last.Node == r.config.Self {
			r.config.Outbox.Wake(last)
		} else {
			r.config.Followers.Hint(last)
		}
	}
}
