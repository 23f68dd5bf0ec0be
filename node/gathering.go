package node

import (
	"time"

	"raftlist/node/outbox"
)

const (
	// crowdTime is the longest wait for clients that were just answered. Timers are no finer.
	crowdTime = time.Millisecond
	maxSkips  = 255
)

// gathering holds a batch or entry back for busy clients that are about to send again. Left alone
// they split into two groups that take turns, and each group pays for a round of syncs. Clients
// that do not come back at once would only be delayed, so each wait in vain makes it wait more rarely.
type gathering struct {
	skips, skipsLeft int
	timer            *time.Timer
}

// await returns once missing is false, which it checks after each signal, or after crowdTime.
func (g *gathering) await(signals <-chan struct{}, missing func() bool) {
	if !missing() {
		return
	}
	if g.skipsLeft > 0 {
		g.skipsLeft--
		return
	}
	if g.timer == nil {
		g.timer = time.NewTimer(crowdTime)
	}
	g.timer.Reset(crowdTime)
	defer g.timer.Stop()
	for missing() {
		select {
		case <-signals:
		case <-g.timer.C:
			g.skipsLeft, g.skips = g.skips, min(2*g.skips+1, maxSkips)
			return
		}
	}
	g.skips /= 2
}

// next closes the outbox's next batch, if it has one.
func (g *gathering) next(box *outbox.Outbox) []byte {
	g.await(box.Ready(), box.ExpectsMore)
	return box.Next()
}
