package node

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"raftlist/fsm/entry"
	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	redialPause = 10 * time.Millisecond
	dialTimeout = time.Second
)

// follow keeps a link to one leader until ctx ends.
func follow(ctx context.Context, member *consensus.Module, r *replica, view hraft.View) {
	for ctx.Err() == nil {
		dialing, cancel := context.WithTimeout(ctx, dialTimeout)
		link, err := member.Port.DialLink(dialing, view.Leader, view.LeaderAddress)
		cancel()
		if err == nil {
			f := forwarder{member: member, replica: r, link: link, answers: make(chan entry.Outcome, 1)}
			f.forward(ctx)
		}
		pause.For(ctx, redialPause)
	}
}

// forwarder sends a follower's batches and reads over one link to the leader.
type forwarder struct {
	member  *consensus.Module
	replica *replica
	link    *peer.Link

	round   uint64
	answers chan entry.Outcome
}

// forward returns when the link fails or ctx ends.
func (f *forwarder) forward(ctx context.Context) {
	defer func() { _ = f.link.Close() }()
	defer f.replica.queries.start(ctx, f.query)()
	ended := make(chan error, 1)
	go func() { ended <- f.receive() }()

	var clients gathering
	box := f.replica.outbox
	batch := box.InFlight()
	if batch == nil {
		batch = box.Next()
	}
	for batch == nil || f.link.Send(batchMessage, batch) == nil {
		select {
		case <-box.Ready():
			runtime.Gosched() // Lets connections that are about to submit get into this batch.
			batch = clients.next(box)
		case <-ended:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (f *forwarder) query(ctx context.Context, runs []entry.Run) []entry.RunOutcome {
	f.round++
	reads := entry.Batch{ID: entry.BatchID{Node: f.replica.self, Boot: f.member.Raft.CurrentTerm(), Seq: f.round}, Runs: runs}
	if f.link.Send(queryMessage, reads.Encode()) != nil {
		return nil
	}
	timeout := time.NewTimer(queryTimeout)
	defer timeout.Stop()
	for {
		select {
		case outcome := <-f.answers:
			if outcome.ID == reads.ID {
				return outcome.Runs
			}
		case <-timeout.C:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (f *forwarder) receive() error {
	for {
		kind, payload, err := f.link.Receive()
		if err == nil {
			err = f.handle(kind, payload)
		}
		if err != nil {
			return err
		}
	}
}

func (f *forwarder) handle(kind byte, payload []byte) error {
	switch kind {
	case outcomeMessage:
		outcome, err := entry.DecodeOutcome(payload)
		if err == nil {
			f.replica.outbox.Finish(outcome)
		}
		return err
	case hintMessage:
		last, err := decodeFixed[entry.BatchID](payload)
		if err == nil {
			f.replica.outbox.Wake(last)
		}
		return err
	case queryOutcomeMessage:
		outcome, err := entry.DecodeOutcome(payload)
		select {
		case <-f.answers: // It came too late for its round.
		default:
		}
		f.answers <- outcome
		return err
	case probeMessage:
		asked, err := decodeFixed[vouch](payload)
		if err == nil && asked.Term == f.member.Raft.CurrentTerm() {
			err = f.link.Send(vouchMessage, payload)
		}
		return err
	}
	return fmt.Errorf("unknown message %d from the leader", kind)
}
