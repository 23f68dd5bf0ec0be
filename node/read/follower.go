package read

import (
	"context"
	"sync"

	"raftlist/fsm/entry"
	"raftlist/node/link"
)

// Follower is the Source that sends reads over one link to the leader. It also answers the leader's probes.
type Follower struct {
	self     uint64
	log      Log
	leader   link.Conn
	answered chan struct{}

	mu sync.Mutex
	// asked is the id of the last round, and answer its outcomes once they have come.
	asked  entry.BatchID
	answer []entry.RunOutcome
}

// NewFollower returns the follower's part for a new link.
func NewFollower(self uint64, log Log, leader link.Conn) *Follower {
	return &Follower{self: self, log: log, leader: leader, answered: make(chan struct{}, 1)}
}

// begin sends the present term along, which counts as this node's confirmation of it.
func (f *Follower) begin(runs []entry.Run) <-chan struct{} {
	f.mu.Lock()
	reads := entry.Batch{ID: entry.BatchID{Node: f.self, Boot: f.log.CurrentTerm(), Seq: f.asked.Seq + 1}, Runs: runs}
	f.asked, f.answer = reads.ID, nil
	select {
	case <-f.answered: // It came too late for its round.
	default:
	}
	f.mu.Unlock()
	if f.leader.Send(link.Query, reads.Encode()) != nil {
		return nil
	}
	return f.answered
}

func (f *Follower) end(context.Context) (answer []entry.RunOutcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	answer, f.answer = f.answer, nil
	return answer
}

// Answered takes the leader's answer to a round.
func (f *Follower) Answered(outcome entry.Outcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if outcome.ID == f.asked {
		f.answer = outcome.Runs
		signal(f.answered)
	}
}

// Probed confirms the probe's term, if this node is still in it.
func (f *Follower) Probed(probe link.ProbeID) error {
	if probe.Term != f.log.CurrentTerm() {
		return nil
	}
	return f.leader.Send(link.Confirm, link.EncodeID(probe))
}
