package outbox_test

import (
	"testing"
	"time"

	"raftlist/node/write/outbox"
	"raftlist/transport/resp/session"
)

func (n *simNode) spend(health outbox.Health, d time.Duration) {
	n.box.SetHealth(func() outbox.Health { return health })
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
	n.spend(outbox.Busy, 10*time.Minute)
	n.spend(outbox.NoQuorum, time.Second) // An election.
	n.spend(outbox.HasQuorum, outbox.StallTime)
	h.expectWaiting(t)
	w.settle()
	w.expectEnding(h.stopping, session.Stopped)
	w.expectEnding(h.sent, session.Answered)
	w.expectEnding(h.queued, session.Answered)
	w.expectStrings(w.do(n, "LRANGE q 0 -1"), "sent queued")
}

func TestWhenHeldClientsGetErrors(t *testing.T) {
	type spell struct {
		health outbox.Health
		time   time.Duration
	}
	const afterNotice = outbox.HoldTime - outbox.NoticeTime
	for name, spells := range map[string][]spell{
		"no majority":                {{outbox.NoQuorum, outbox.HoldTime}},
		"a silent failure":           {{outbox.HasQuorum, outbox.NoticeTime}, {outbox.NoQuorum, afterNotice}},
		"a loss in a slow command":   {{outbox.Busy, time.Minute}, {outbox.NoQuorum, afterNotice}},
		"a link that keeps breaking": {{outbox.NoQuorum, time.Second}, {outbox.HasQuorum, time.Second}, {outbox.NoQuorum, afterNotice - time.Second}},
		"nothing but heartbeats":     {{outbox.HasQuorum, outbox.StallTime + afterNotice}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			n := w.nodes[0]
			n.spend(outbox.HasQuorum, time.Hour) // Idle time counts for nothing.
			h := w.holdClients(n)
			spells[len(spells)-1].time -= outbox.TickInterval
			for _, s := range spells {
				n.spend(s.health, s.time)
			}
			h.expectWaiting(t)
			n.box.Tick()
			w.expectEnding(h.stopping, session.Uncertain)
			w.expectEnding(h.sent, session.Uncertain)
			w.expectEnding(h.queued, session.NotRun)
		})
	}
}

func TestAnInterruptionNowAndThenDoesNotRenewTheStallTime(t *testing.T) {
	for name, interruption := range map[string]outbox.Health{
		// A link that loses large packets falls silent behind the batch, closes, and is back within milliseconds.
		"a broken link": outbox.NoQuorum,
		// Other nodes' slow commands keep this machine busy too, and say nothing of its own batch.
		"a slow command": outbox.Busy,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			n := w.nodes[0]
			h := w.holdClients(n)
			const between = 5 * time.Second
			for range outbox.StallTime/between + 1 {
				n.spend(outbox.HasQuorum, between)
				n.spend(interruption, outbox.TickInterval)
			}
			if len(h.sent.Results()) == 0 {
				t.Fatal("the client still waits")
			}
			w.expectEnding(h.sent, session.Uncertain)
		})
	}
}
