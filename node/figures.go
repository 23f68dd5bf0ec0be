package node

import "raftlist/fsm"

// figures are what the state showed after the last entry. Whoever only reports on the
// node reads them, and so never waits for a slow command.
type figures struct {
	Index   uint64
	Stats   fsm.Stats
	members []fsm.Member
}

// Member returns what is known of a node: nothing, if it is no member.
func (f *figures) Member(node uint64) fsm.Member {
	for _, member := range f.members {
		if member.Last.Node == node {
			return member
		}
	}
	return fsm.Member{}
}

// figures returns a value that never changes.
func (r *replica) figures() *figures {
	if f := r.published.Load(); f != nil {
		return f
	}
	return &figures{}
}

// publish needs the machine's lock. It comes before any client is answered, so that INFO shows what that client did.
func (r *replica) publish() *figures {
	f := &figures{Index: r.machine.Index(), Stats: r.machine.Stats(), members: r.machine.Members()}
	r.published.Store(f)
	return f
}
