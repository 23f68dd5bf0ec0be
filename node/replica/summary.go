package replica

import (
	"raftlist/fsm"
	"raftlist/fsm/entry"
)

// Summary is what the state showed after an entry. It never changes.
type Summary struct {
	Index   uint64
	Version entry.Version
	Stats   fsm.Stats
	members []fsm.Member
}

func summarise(m *fsm.Machine) *Summary {
	return &Summary{Index: m.Index(), Version: m.Version(), Stats: m.Stats(), members: m.Members()}
}

// Summary is for those who only report on the node, and so must not wait for a slow command.
// It is replaced before any client is answered, so that INFO shows what that client did.
func (r *Replica) Summary() *Summary { return r.summary.Load() }

// Member returns what is known of a node: nothing, if it is no member.
func (s *Summary) Member(node uint64) fsm.Member {
	for _, member := range s.members {
		if member.Last.Node == node {
			return member
		}
	}
	return fsm.Member{}
}
