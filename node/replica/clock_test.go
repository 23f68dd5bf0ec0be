package replica

import (
	"testing"
	"time"
)

func TestClusterClockKeepsTheLeastDelayedReadingOfATerm(t *testing.T) {
	start := time.Now()
	after := func(millis int) time.Time { return start.Add(time.Duration(millis) * time.Millisecond) }
	var clock clusterClock
	clock.observe(1, 5000, after(30))
	clock.observe(1, 5100, after(101))
	clock.observe(1, 5200, after(280))
	if got := clock.at(after(301)); got != 5300 {
		t.Errorf("within a term the clock reads %d, want 5300", got)
	}
	// The next leader's clock is behind. Running ahead of it would end its leases early.
	clock.observe(2, 5210, after(400))
	if got := clock.at(after(500)); got != 5310 {
		t.Errorf("in a new term the clock reads %d, want 5310", got)
	}
}
