package write

import "time"

const (
	// Answering a client and reading its next command takes up to turnTime. So the wait for
	// those that were just answered goes by their number, from minLinger on: timers are no finer.
	turnTime             = 60 * time.Microsecond
	minLinger, maxLinger = time.Millisecond, 4 * time.Millisecond
	maxSkips             = 255
)

// expecting is the part of an outbox that linger needs.
type expecting interface {
	Expected() int
	Ready() <-chan struct{}
}

// linger holds a batch back for busy clients that are about to send again. Left alone
// they split into two groups that take turns, and each group pays for a round of syncs. Clients
// that do not come back at once would only be delayed, so each wait in vain makes it wait more rarely.
type linger struct {
	skips, skipsLeft int
	timer            *time.Timer
}

// await waits for the sessions that the last batch answered.
func (l *linger) await(box expecting) {
	sessions := box.Expected()
	if sessions == 0 {
		return
	}
	if l.skipsLeft > 0 {
		l.skipsLeft--
		return
	}
	patience := min(max(time.Duration(sessions)*turnTime, minLinger), maxLinger)
	if l.timer == nil {
		l.timer = time.NewTimer(patience)
	}
	l.timer.Reset(patience)
	defer l.timer.Stop()
	for box.Expected() > 0 {
		select {
		case <-box.Ready():
		case <-l.timer.C:
			l.skipsLeft, l.skips = l.skips, min(2*l.skips+1, maxSkips)
			return
		}
	}
	l.skips /= 2
}
