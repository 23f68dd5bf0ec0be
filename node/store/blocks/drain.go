package blocks

import "time"

const (
	// A drain reads at least drainTables a second, beyond twice what is written.
	// It must still count as one while deletions slow it down, or a single stall would let those in for good.
	drainTables   = 4
	drainInterval = time.Second
	// mostPutOffBytes can still be freed within half a minute of the drain's end.
	mostPutOffBytes = 16 << 30
)

// traffic is what consumers have read and producers have written, up to a moment.
type traffic struct {
	at                      time.Time
	readBytes, writtenBytes int64
}

// drainGauge tells when consumers empty a backlog at a pace that needs the disk. Freeing
// space can take a disk as long as reading does, and a drain needs no new space.
type drainGauge struct {
	last     traffic
	draining bool
}

// observe goes by the traffic since its last verdict, which stands for drainInterval.
func (g *drainGauge) observe(now traffic, tableBytes int64) (draining bool) {
	if elapsed := now.at.Sub(g.last.at); elapsed >= drainInterval {
		excess := now.readBytes - g.last.readBytes - 2*(now.writtenBytes-g.last.writtenBytes)
		g.last, g.draining = now, float64(excess) >= drainTables*float64(tableBytes)*elapsed.Seconds()
	}
	return g.draining
}

// mayPutOff reports whether so much garbage can wait for the end of a drain.
func mayPutOff(garbageBytes, freeBytes int64) bool {
	return garbageBytes <= min(mostPutOffBytes, freeBytes)
}
