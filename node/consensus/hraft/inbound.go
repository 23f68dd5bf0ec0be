package hraft

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
)

// maxBacklogWait is well within the patience of appendLane.
const maxBacklogWait = 5 * time.Second

// inbound stands between the calls that arrive and Raft's main loop.
type inbound struct {
	fullTransport
	ctx     context.Context // ends when the network closes
	history history
	state   *state
	// backlog sees each append before Raft does. If it returns a channel, the leader
	// hears of the append's success when that is closed, or after maxBacklogWait.
	backlog func(*raft.AppendEntriesRequest) <-chan struct{}

	entering   sync.Mutex    // held to send on calls
	calls      chan raft.RPC // to Raft's main loop
	heartbeats chan raft.RPC // answered already, still to be seen by the main loop

	opened  time.Time
	heard   atomic.Uint64 // counts the calls from leaders
	heardAt atomic.Int64  // since opened
}

func newInbound(out *outbound, backlog func(*raft.AppendEntriesRequest) <-chan struct{}) *inbound {
	t := &inbound{
		fullTransport: out, ctx: out.network.Context(), history: out.history, state: out.state, backlog: backlog,
		calls: make(chan raft.RPC), heartbeats: make(chan raft.RPC, 1), opened: time.Now(),
	}
	out.SetHeartbeatHandler(t.receiveHeartbeat)
	go t.relay(out.Consumer(), out.plain.calls)
	go t.relay(t.heartbeats, nil)
	return t
}

// Consumer yields incoming calls to Raft's main loop.
func (t *inbound) Consumer() <-chan raft.RPC { return t.calls }

// SetHeartbeatHandler declines Raft's fast path. It changes the term outside
// the main loop, so a deposed leader can stamp an entry with its successor's
// term, and replicas diverge.
func (t *inbound) SetHeartbeatHandler(func(raft.RPC)) {}

// receiveHeartbeat answers the known leader of the current term at once, so
// that its lease does not lapse while the main loop syncs a large entry or
// installs a snapshot. That changes no state and counts towards no commit. The
// main loop still sees the heartbeat, and alone handles any that brings news.
func (t *inbound) receiveHeartbeat(call raft.RPC) {
	t.hear()
	request, ok := call.Command.(*raft.AppendEntriesRequest)
	if !ok || !t.state.follows(raft.ServerID(request.ID), request.Term) {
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

func (t *inbound) hear() {
	t.heardAt.Store(int64(time.Since(t.opened)))
	t.heard.Add(1)
}

// ignoredCall is an append of term 0. The main loop takes one call at a time, so taking this one shows that it has finished the others.
func ignoredCall() raft.RPC {
	return unanswered(&raft.AppendEntriesRequest{ProtocolVersion: raft.ProtocolVersionMax})
}

// unanswered makes a call whose answer nobody reads.
func unanswered(command raft.WithRPCHeader) raft.RPC {
	return raft.RPC{Command: command, RespChan: make(chan raft.RPCResponse, 1)}
}

// enter passes a call to Raft's main loop.
func (t *inbound) enter(call raft.RPC) error {
	t.entering.Lock()
	defer t.entering.Unlock()
	return t.enterLocked(call)
}

func (t *inbound) enterLocked(call raft.RPC) error {
	select {
	case t.calls <- call:
		return nil
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
}

// enterIf passes a call on if still holds once all earlier calls have finished. No other call can come between.
func (t *inbound) enterIf(still func() bool, call raft.RPC) bool {
	t.entering.Lock()
	defer t.entering.Unlock()
	return t.enterLocked(ignoredCall()) == nil && still() && t.enterLocked(call) == nil
}

// admit enters a call. It waits for the end of an install, so that the next call is filtered against the new snapshot.
func (t *inbound) admit(call raft.RPC) error {
	if request, ok := call.Command.(*raft.AppendEntriesRequest); ok {
		if cleared := t.backlog(request); cleared != nil {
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
func (t *inbound) answerAfter(cleared <-chan struct{}, caller chan<- raft.RPCResponse) chan<- raft.RPCResponse {
	answers, late := make(chan raft.RPCResponse, 1), time.After(maxBacklogWait)
	go func() {
		select {
		case answer := <-answers:
			if response, ok := answer.Response.(*raft.AppendEntriesResponse); ok && response.Success {
				select {
				case <-cleared:
				case <-late:
				case <-t.ctx.Done():
				}
			}
			caller <- answer
		case <-t.ctx.Done():
		}
	}()
	return answers
}

// relay takes one call at a time, from either source.
func (t *inbound) relay(first, second <-chan raft.RPC) {
	for {
		var call raft.RPC
		select {
		case call = <-first:
		case call = <-second:
		case <-t.ctx.Done():
			return
		}
		if t.filter(call) && t.admit(call) != nil {
			return
		}
	}
}
