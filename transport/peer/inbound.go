package peer

import "github.com/hashicorp/raft"

// Consumer yields incoming calls to Raft's main loop.
func (t *Transport) Consumer() <-chan raft.RPC { return t.calls }

// SetHeartbeatHandler declines Raft's fast path. It changes the term outside
// the main loop, so a deposed leader can stamp an entry with its successor's
// term, and replicas diverge.
func (t *Transport) SetHeartbeatHandler(func(raft.RPC)) {}

// receiveHeartbeat answers the known leader of the current term at once, so
// that its lease does not lapse while the main loop syncs a large entry or
// installs a snapshot. That changes no state and counts towards no commit. The
// main loop still sees the heartbeat, and alone handles any that brings news.
func (t *Transport) receiveHeartbeat(call raft.RPC) {
	request, ok := call.Command.(*raft.AppendEntriesRequest)
	if !ok || !t.follows(raft.ServerID(request.ID), request.Term) {
		_ = handOver(t.port.ctx, t.calls, call) // fails only when nobody waits for the answer
		return
	}
	select {
	case t.heartbeats <- raft.RPC{Command: request, RespChan: make(chan raft.RPCResponse, 1)}:
	default:
	}
	header := raft.RPCHeader{ProtocolVersion: request.ProtocolVersion}
	call.Respond(&raft.AppendEntriesResponse{RPCHeader: header, Term: request.Term, Success: true}, nil)
}

func (t *Transport) follows(id raft.ServerID, term uint64) bool {
	state := t.state.Load()
	if state == nil {
		return false
	}
	_, leader := (*state).LeaderWithID()
	return leader == id && (*state).State() == raft.Follower && (*state).CurrentTerm() == term
}

func (t *Transport) relay(from <-chan raft.RPC) {
	for {
		select {
		case call := <-from:
			if t.screen(call) && handOver(t.port.ctx, t.calls, call) != nil {
				return
			}
		case <-t.port.ctx.Done():
			return
		}
	}
}
