package write

import (
	"testing"
	"testing/synctest"
	"time"
)

type deserted struct{}

func (deserted) ExpectsMore() bool      { return true }
func (deserted) Ready() <-chan struct{} { return nil }

func TestClientsThatDoNotComeBackAreRarelyWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l linger
		began := time.Now()
		for range 10 * maxSkips {
			l.await(deserted{})
		}
		if waits := time.Since(began) / lingerTime; waits == 0 || waits > 20 {
			t.Fatalf("%d of %d batches were held back", waits, 10*maxSkips)
		}
	})
}
