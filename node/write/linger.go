package write

import (
	"time"

	"raftlist/node/write/outbox"
)

const (
	// lingerTime is the longest wait for clients that were just answered. Timers are no finer.
	lingerTime = time.Millisecond
	maxSkips   = 255
)

// linger holds a batch or entry back for busy clients that are about to send again. Left alone
// they split into two groups that take turns, and each group pays for a round of syncs. Clients
// that do not come back at once would only be delayed, so each wait in vain makes it wait more rarely.
type linger struct {
	skips, skipsLeft int
	timer            *time.Timer
}

// await returns once missing is false, which it checks after each signal, or after lingerTime.
func (l *linger) await(signals <-chan struct{}, missing func() bool) {
	if !missing() {
		return
	}
	if l.skipsLeft > 0 {
		l.skipsLeft--
		return
	}
	if l.timer == nil {
		l.timer = time.NewTimer(lingerTime)
	}
	l.timer.Reset(lingerTime)
	defer l.timer.Stop()
	for missing() {
		select {
		case <-signals:
		case <-l.timer.C:
			l.skipsLeft, l.skips = l.skips, min(2*l.skips+1, maxSkips)
			return
		}
	}
	l.skips /= 2
}

// awaitClients waits for the sessions that the last batch answered.
func (l *linger) awaitClients(box *outbox.Outbox) { l.await(box.Ready(), box.ExpectsMore) }
