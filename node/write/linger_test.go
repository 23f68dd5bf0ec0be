package write

import (
	"testing"
	"testing/synctest"
	"time"
)

// deserted is an outbox that so many sessions never come back to.
type deserted int

func (d deserted) Expected() int        { return int(d) }
func (deserted) Ready() <-chan struct{} { return nil }

func TestClientsThatDoNotComeBackAreRarelyWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l linger
		began := time.Now()
		for range 10 * maxSkips {
			l.await(deserted(4))
		}
		if waits := time.Since(began) / minLinger; waits == 0 || waits > 20 {
			t.Fatalf("%d of %d batches were held back", waits, 10*maxSkips)
		}
	})
}

func TestMoreClientsAreWaitedForLongerWithinABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for sessions, want := range map[deserted]time.Duration{0: 0, 10: time.Millisecond, 50: 3 * time.Millisecond, 10_000: 4 * time.Millisecond} {
			began := time.Now()
			new(linger).await(sessions)
			if got := time.Since(began); got != want {
				t.Errorf("waited %v for %d sessions", got, sessions)
			}
		}
	})
}
