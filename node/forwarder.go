package node

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"raftlist/fsm/entry"
	"raftlist/node/consensus"
	"raftlist/node/outbox"
	"raftlist/transport/peer"
)

const (
	redialPause = 10 * time.Millisecond
	dialTimeout = time.Second
)

// forwarder sends a follower's batches to the leader.
type forwarder struct {
	port   *peer.Port
	outbox *outbox.Outbox
}

// follow keeps a link to one leader until ctx ends.
func (f forwarder) follow(ctx context.Context, view consensus.View) {
	for ctx.Err() == nil {
		dialing, cancel := context.WithTimeout(ctx, dialTimeout)
		link, err := f.port.DialLink(dialing, view.Leader, view.LeaderAddress)
		cancel()
		if err == nil {
			f.forward(ctx, link)
		}
		pause(ctx, redialPause)
	}
}

// forward sends batches until the link fails or ctx ends.
func (f forwarder) forward(ctx context.Context, link *peer.Link) {
	defer func() { _ = link.Close() }()
	ended := make(chan error, 1)
	go func() { ended <- f.receive(link) }()

	batch := f.outbox.InFlight()
	if batch == nil {
		batch = f.outbox.Next()
	}
	for batch == nil || link.Send(batchMessage, batch) == nil {
		select {
		case <-f.outbox.Ready():
			runtime.Gosched() // Lets connections that are about to submit get into this batch.
			batch = f.outbox.Next()
		case <-ended:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (f forwarder) receive(link *peer.Link) error {
	for {
		kind, payload, err := link.Receive()
		if err == nil {
			err = f.handle(kind, payload)
		}
		if err != nil {
			return err
		}
	}
}

func (f forwarder) handle(kind byte, payload []byte) error {
	switch kind {
	case outcomeMessage:
		outcome, err := entry.DecodeOutcome(payload)
		if err == nil {
			f.outbox.Finish(outcome)
		}
		return err
	case hintMessage:
		last, err := decodeHint(payload)
		if err == nil {
			f.outbox.Wake(last)
		}
		return err
	}
	return fmt.Errorf("unknown message %d from the leader", kind)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
