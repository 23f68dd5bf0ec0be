package peer

import (
	"time"

	"github.com/hashicorp/raft"
)

// maxBacklogWait is well within the patience of appendLane.
const maxBacklogWait = 5 * time.Second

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
	t.hear()
	request, ok := call.Command.(*raft.AppendEntriesRequest)
	if !ok || !t.follows(raft.ServerID(request.ID), request.Term) {
		_ = t.enter(call) // fails only when nobody waits for the answer
		return
	}
	select {
	case t.heartbeats <- unanswered(request):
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

func (t *Transport) hear() {
	t.heardAt.Store(int64(time.Since(t.opened)))
	t.heard.Add(1)
}

// SinceHeard is the time since the last of the calls that Heard counts.
func (t *Transport) SinceHeard() time.Duration {
	return time.Since(t.opened) - time.Duration(t.heardAt.Load())
}

// Heard counts the calls that have come from leaders, however busy Raft's main loop is.
func (t *Transport) Heard() uint64 { return t.heard.Load() }

// StandForElection has Raft start an election at once, with no pre-vote, if still holds
// when all earlier calls have finished. No call, such as a rival's for a vote, can come between.
func (t *Transport) StandForElection(still func() bool) bool {
	t.entering.Lock()
	defer t.entering.Unlock()
	header := raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}
	return handOver(t.port.ctx, t.calls, ignoredCall()) == nil && still() &&
		handOver(t.port.ctx, t.calls, unanswered(&raft.TimeoutNowRequest{RPCHeader: header})) == nil
}

// ignoredCall is an append of term 0. The main loop takes one call at a time, so taking this one shows that it has finished the others.
func ignoredCall() raft.RPC {
	return unanswered(&raft.AppendEntriesRequest{RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}})
}

// unanswered makes a call whose answer nobody reads.
func unanswered(command raft.WithRPCHeader) raft.RPC {
	return raft.RPC{Command: command, RespChan: make(chan raft.RPCResponse, 1)}
}

// enter passes a call to Raft's main loop.
func (t *Transport) enter(call raft.RPC) error {
	t.entering.Lock()
	defer t.entering.Unlock()
	return handOver(t.port.ctx, t.calls, call)
}

// admit enters a call. It waits for the end of an install, so that the next call is screened against the new snapshot.
func (t *Transport) admit(call raft.RPC) error {
	if request, ok := call.Command.(*raft.AppendEntriesRequest); ok && t.held.Backlog != nil {
		if cleared := t.held.Backlog(request); cleared != nil {
			call.RespChan = t.answerAfter(cleared, call.RespChan)
		}
	}
	err := t.enter(call)
	if _, install := call.Command.(*raft.InstallSnapshotRequest); install && err == nil {
		return t.enter(ignoredCall())
	}
	return err
}

// answerAfter returns a channel that passes a refusal on at once, and a success once the backlog is cleared.
func (t *Transport) answerAfter(cleared <-chan struct{}, caller chan<- raft.RPCResponse) chan<- raft.RPCResponse {
	answers, late := make(chan raft.RPCResponse, 1), time.After(maxBacklogWait)
	go func() {
		select {
		case answer := <-answers:
			if response, ok := answer.Response.(*raft.AppendEntriesResponse); ok && response.Success {
				select {
				case <-cleared:
				case <-late:
				case <-t.port.ctx.Done():
				}
			}
			caller <- answer
		case <-t.port.ctx.Done():
		}
	}()
	return answers
}

func (t *Transport) relay(from <-chan raft.RPC) {
	for {
		select {
		case call := <-from:
			if t.screen(call) && t.admit(call) != nil {
				return
			}
		case <-t.port.ctx.Done():
			return
		}
	}
}
