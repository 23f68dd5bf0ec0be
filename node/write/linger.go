package write

import "time"

const (
	// lingerTime is the longest wait for clients that were just answered. Timers are no finer.
	lingerTime = time.Millisecond
	maxSkips   = 255
)

// expecting is the part of an outbox that linger needs.
type expecting interface {
	ExpectsMore() bool
	Ready() <-chan struct{}
}

// linger holds a batch back for busy clients that are about to send again. Left alone
// they split into two groups that take turns, and each group pays for a round of syncs. Clients
// that do not come back at once would only be delayed, so each wait in vain makes it wait more rarely.
type linger struct {
	skips, skipsLeft int
	timer            *time.Timer
}

// await waits for the sessions that the last batch answered, for at most lingerTime.
func (l *linger) await(box expecting) {
	if !box.ExpectsMore() {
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
	for box.ExpectsMore() {
		select {
		case <-box.Ready():
		case <-l.timer.C:
			l.skipsLeft, l.skips = l.skips, min(2*l.skips+1, maxSkips)
			return
		}
	}
	l.skips /= 2
}
