package resp

import (
	"context"
	"time"

	"raftlist/transport/resp/frame"
	"raftlist/transport/resp/socket"
)

// hangUpPoll is how often a parked connection that can buffer no more input looks for a disconnect.
const hangUpPoll = 50 * time.Millisecond

// input reads from the client, within the connection's claim on memory.
type input struct {
	reader frame.Reader
	// ended says that no more will be read. The commands already read still finish.
	ended bool

	socket   *socket.Conn
	memory   *memory
	limits   *limits
	stopping context.Context
}

// moreReady reports whether the rest of a pipeline can be read without waiting.
func (in *input) moreReady() bool {
	return in.reader.CutShort() && !in.ended && in.socket.Readable() && in.memory.tryClaim()
}

// read waits for input until deadline, if that is not zero, and reports whether any came.
func (in *input) read(deadline time.Time) bool {
	// In this order, so that the deadline cannot undo Shutdown's interruption unnoticed.
	in.socket.LimitReads(deadline)
	if in.ended = in.ended || in.stopping.Err() != nil || !in.memory.awaitClaim(); in.ended {
		return false
	}
	account := in.memory.account
	// Buffers that are merely kept for reuse go by themselves at the deadline.
	if account.HasClaim() && (deadline.IsZero() || in.memory.inUse()) {
		account.Pin()
		defer account.Unpin()
	}
	err := in.reader.Fill(account)
	in.ended = err != nil && !socket.TimedOut(err)
	return err == nil
}

// awaitQuiet buffers input until that pauses between commands, and reports whether it did within the limits.
func (in *input) awaitQuiet() bool {
	end, room := time.Now().Add(in.limits.quietWait), in.reader.Buffered()+in.limits.CommandBytes
	for time.Now().Before(end) && in.reader.Buffered() < room {
		if in.read(time.Now().Add(in.limits.quiet)) {
			continue
		}
		// On a busy machine a deadline can pass before the read has even looked.
		if in.ended || in.socket.Silent() && in.reader.AtBoundary() {
			return true
		}
	}
	return false
}

// watch interrupts a wait if the client goes. Another goroutine has the input and the claim until
// done is closed, which takes the end of the wait and InterruptRead.
func (in *input) watch(w *wait) (done <-chan struct{}) {
	watched, besideInput := make(chan struct{}), in.memory.besideInput()
	in.socket.LimitReads(time.Time{})
	go func() {
		defer close(watched)
		if in.closedWhile(w, besideInput) {
			w.interrupt(byHangUp)
		}
	}()
	return watched
}

// closedWhile reports whether the client goes before a wait is over. It reads on, because a disconnect can be stuck behind unread commands.
func (in *input) closedWhile(w *wait, besideInput int) bool {
	account := in.memory.account
	defer account.Unpin()
	for room := true; room; {
		room = in.reader.Buffered() < in.limits.CommandBytes && account.TryRaise(besideInput+in.reader.Demand())
		if account.Pin(); room {
			if err := in.reader.Fill(account); err != nil {
				return !socket.TimedOut(err)
			}
		}
	}
	for !in.socket.PeerGone() {
		select {
		case <-w.over:
			return false
		case <-time.After(hangUpPoll):
		}
	}
	return true
}
