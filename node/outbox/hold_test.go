package outbox_test

import (
	"testing"
	"time"

	"raftlist/node/outbox"
	"raftlist/transport/resp/session"
)

func (n *simNode) stand(standing outbox.Standing, d time.Duration) {
	n.box.SetStanding(func() outbox.Standing { return standing })
	for range d / outbox.TickInterval {
		n.box.Tick()
	}
}

// held has a client in each place where one can be held.
type held struct{ stopping, sent, queued *outbox.Session }

func (w *world) holdClients(n *simNode) held {
	h := held{stopping: w.park(n, "BLPOP empty 1"), sent: w.submit(n, "RPUSH q sent")}
	n.box.Next()
	h.stopping.StopWaiting()
	h.queued = w.submit(n, "RPUSH q queued")
	return h
}

func (h held) expectWaiting(t *testing.T) {
	t.Helper()
	if ended := len(h.stopping.Results()) + len(h.sent.Results()) + len(h.queued.Results()); ended > 0 {
		t.Fatalf("%d clients wait no longer", ended)
	}
}

func TestClientsOfABusyClusterOnlyWait(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	h := w.holdClients(n)
	n.stand(outbox.Busy, 10*time.Minute)
	n.stand(outbox.OutOfTouch, time.Second) // An election.
	n.stand(outbox.InTouch, outbox.StallTime)
	h.expectWaiting(t)
	w.settle()
	w.expectEnding(h.stopping, session.Stopped)
	w.expectEnding(h.sent, session.Answered)
	w.expectEnding(h.queued, session.Answered)
	w.expectStrings(w.do(n, "LRANGE q 0 -1"), "sent queued")
}

func TestWhenHeldClientsGetErrors(t *testing.T) {
	type spell struct {
		standing outbox.Standing
		time     time.Duration
	}
	const afterNotice = outbox.HoldTime - outbox.NoticeTime
	for name, spells := range map[string][]spell{
		"no majority":                {{outbox.OutOfTouch, outbox.HoldTime}},
		"a silent failure":           {{outbox.InTouch, outbox.NoticeTime}, {outbox.OutOfTouch, afterNotice}},
		"a loss in a slow command":   {{outbox.Busy, time.Minute}, {outbox.OutOfTouch, afterNotice}},
		"a link that keeps breaking": {{outbox.OutOfTouch, time.Second}, {outbox.InTouch, time.Second}, {outbox.OutOfTouch, afterNotice - time.Second}},
		"nothing but heartbeats":     {{outbox.InTouch, outbox.StallTime + afterNotice}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			n := w.nodes[0]
			n.stand(outbox.InTouch, time.Hour) // Idle time counts for nothing.
			h := w.holdClients(n)
			spells[len(spells)-1].time -= outbox.TickInterval
			for _, s := range spells {
				n.stand(s.standing, s.time)
			}
			h.expectWaiting(t)
			n.box.Tick()
			w.expectEnding(h.stopping, session.Uncertain)
			w.expectEnding(h.sent, session.Uncertain)
			w.expectEnding(h.queued, session.NotRun)
		})
	}
}

// A link that loses large packets falls silent behind the batch, closes, and is back within milliseconds.
func TestALinkThatBreaksNowAndThenDoesNotRenewTheStallTime(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	h := w.holdClients(n)
	const between = 5 * time.Second
	for range outbox.StallTime/between + 1 {
		n.stand(outbox.InTouch, between)
		n.stand(outbox.OutOfTouch, outbox.TickInterval)
	}
	if len(h.sent.Results()) == 0 {
		t.Fatal("the client still waits")
	}
	w.expectEnding(h.sent, session.Uncertain)
}

// Other nodes' slow commands keep this machine busy too, and say nothing of its own batch.
func TestASlowCommandNowAndThenDoesNotRenewTheStallTime(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	h := w.holdClients(n)
	const between = 5 * time.Second
	for range outbox.StallTime/between + 1 {
		n.stand(outbox.InTouch, between)
		n.stand(outbox.Busy, outbox.TickInterval)
	}
	if len(h.sent.Results()) == 0 {
		t.Fatal("the client still waits")
	}
	w.expectEnding(h.sent, session.Uncertain)
}
