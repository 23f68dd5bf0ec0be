package replica

import "time"

// clusterClock continues the cluster's clock from the entries applied, using only
// monotonic time. An entry is applied after it was stamped, so the clock can fall behind
// in an election but never run ahead: whatever it times may end late, never early.
type clusterClock struct {
	term uint64
	// zero is the local instant at which the cluster clock read 0.
	zero time.Time
}

func (c *clusterClock) restart(millis int64, now time.Time) {
	*c = clusterClock{zero: now.Add(-time.Duration(millis) * time.Millisecond)}
}

// observe keeps, within a term, the reading that arrived with the least delay.
func (c *clusterClock) observe(term uint64, millis int64, now time.Time) {
	if term != c.term || millis > c.at(now) {
		c.restart(millis, now)
		c.term = term
	}
}

func (c *clusterClock) at(now time.Time) int64 { return now.Sub(c.zero).Milliseconds() }
