package node

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestClientsThatDoNotComeBackAreRarelyWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gathering
		began := time.Now()
		for range 10 * maxSkips {
			g.await(nil, func() bool { return true })
		}
		if waits := time.Since(began) / crowdTime; waits == 0 || waits > 20 {
			t.Fatalf("%d of %d batches were held back", waits, 10*maxSkips)
		}
	})
}
