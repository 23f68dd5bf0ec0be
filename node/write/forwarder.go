// Package write takes the outbox's batches to the log. A follower forwards them over
// its link, and the leader merges those on hand, its own among them, into entries.
package write

import (
	"context"

	"raftlist/node/link"
	"raftlist/node/write/outbox"
)

// Forwarder sends a follower's batches over one link to the leader. Only Run needs a goroutine or clock.
type Forwarder struct {
	Outbox *outbox.Outbox
	Leader link.Conn
}

// Run returns when a send fails or ctx ends.
func (f Forwarder) Run(ctx context.Context) {
	var clients linger
	for err := f.Resume(); err == nil; err = f.Flush() {
		select {
		case <-f.Outbox.Ready():
			clients.await(f.Outbox)
		case <-ctx.Done():
			return
		}
	}
}

// Resume is the first step on a link. The last link may have lost the batches in flight, so those are sent again.
func (f Forwarder) Resume() error {
	f.Outbox.SetWindow(1)
	for _, batch := range f.Outbox.InFlight() {
		if err := f.Leader.Send(link.Batch, batch); err != nil {
			return err
		}
	}
	return f.Flush()
}

// Flush sends the next batch, if there is one.
func (f Forwarder) Flush() error {
	if batch := f.Outbox.Next(); batch != nil {
		return f.Leader.Send(link.Batch, batch)
	}
	return nil
}
