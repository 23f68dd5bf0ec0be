package write

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestClientsThatDoNotComeBackAreRarelyWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l linger
		began := time.Now()
		for range 10 * maxSkips {
			l.await(nil, func() bool { return true })
		}
		if waits := time.Since(began) / lingerTime; waits == 0 || waits > 20 {
			t.Fatalf("%d of %d batches were held back", waits, 10*maxSkips)
		}
	})
}
