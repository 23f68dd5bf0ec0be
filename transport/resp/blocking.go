package resp

import (
	"time"

	"raftlist/fsm/reply"
	"raftlist/transport/resp/session"
)

// interruption is why a wait was stopped.
type interruption uint8

const (
	notInterrupted interruption = iota
	byTimeout
	byUnblock
	byUnblockError
	byHangUp
	byShutdown
)

// wait is a connection's time in line.
type wait struct {
	interruptions chan interruption
	over          chan struct{}
	// stoppedBy, valid once the wait is over, is what ended it unserved.
	stoppedBy interruption
}

// interrupt asks for the wait to end, and reports whether it is the first to.
func (w *wait) interrupt(why interruption) bool {
	select {
	case w.interruptions <- why:
		return true
	default:
		return false
	}
}

// stop ends a wait from another goroutine, and reports whether it did. The wait may be nil.
func (w *wait) stop(why interruption) bool {
	if w == nil || !w.interrupt(why) {
		return false
	}
	<-w.over
	return w.stoppedBy == why
}

// park waits until the round's next op is served or stopped, and answers it. It returns how the op failed or lapsed instead, if it did.
func (p *pipeline) park(submitted time.Time, timeout time.Duration) (failed session.Ending) {
	h, r := p.handle, p.round
	w := &wait{interruptions: make(chan interruption, 1), over: make(chan struct{})}
	command := r.next().command
	p.profile.Last = command
	r.placeLocal()
	r.output.Send()
	if !p.memory.small() {
		p.memory.shrink()
	}
	p.memory.trimClaim()
	p.publish()
	h.wait.Store(w)

	watched := p.input.watch(w)
	result, why := p.awaitTurn(w, submitted, timeout)
	if result.Ending == session.Lapsed && why != notInterrupted && why != byTimeout {
		result.Ending = session.Stopped
	}
	if result.Ending == session.Stopped {
		w.stoppedBy = why
	}
	h.wait.Store(nil)
	close(w.over)

	switch w.stoppedBy {
	case notInterrupted:
		p.deliver(result, 0)
	case byTimeout, byUnblock:
		command.Stats.Record(0, nil)
		r.answerWith(command.TimedOut)
	case byUnblockError:
		command.Stats.Fail()
		r.answerWith(func(out *reply.Writer) { out.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK") })
	}
	h.InterruptRead()
	<-watched

	moreToRun := len(r.unanswered()) > 0 || p.input.reader.Buffered() > 0
	switch {
	case why == byHangUp || why == byShutdown || moreToRun && h.PeerGone():
		h.HangUp()
	case result.Ending != session.Stopped:
		return result.Ending
	}
	return session.Answered
}

func (p *pipeline) awaitTurn(w *wait, submitted time.Time, timeout time.Duration) (result session.Result, why interruption) {
	var expired <-chan time.Time
	if timeout > 0 {
		timer := time.NewTimer(timeout - time.Since(submitted))
		defer timer.Stop()
		expired = timer.C
	}
	select {
	case result = <-p.session.Results():
		return result, notInterrupted
	case why = <-w.interruptions:
	case <-expired:
		p.session.TimeOut()
		return <-p.session.Results(), byTimeout
	case <-p.stopping.Done():
		why = byShutdown
	}
	p.session.StopWaiting()
	return <-p.session.Results(), why
}
