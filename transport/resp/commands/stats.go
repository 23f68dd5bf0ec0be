package commands

import (
	"math/bits"
	"sync/atomic"
	"time"

	"raftlist/transport/resp/socket"
)

// Counters are the node's figures since it started, or since CONFIG RESETSTAT.
type Counters struct {
	Connections, RejectedConnections, EvictedClients atomic.Int64
	Traffic                                          socket.Traffic
	// uncounted is the node's activity before the last CONFIG RESETSTAT.
	uncounted struct{ hits, misses, expiredKeys atomic.Int64 }
	// peakBytes is the most data that INFO has seen.
	peakBytes atomic.Int64
}

func (c *Counters) notePeak(bytes int64) (peak int64) {
	for {
		if peak = c.peakBytes.Load(); bytes <= peak || c.peakBytes.CompareAndSwap(peak, bytes) {
			return max(peak, bytes)
		}
	}
}

// Stats are a command's figures over the same time.
type Stats struct {
	// timed counts at i the calls that took at most 2^i microseconds, and no less would do. The last takes all longer ones too.
	timed [32]atomic.Int64
	// untimed calls have no duration of their own, as in a transaction or after a wait in line.
	untimed, nanoseconds, rejected, failed atomic.Int64
}

func (s *Stats) calls() int64 {
	calls := s.untimed.Load()
	for i := range s.timed {
		calls += s.timed[i].Load()
	}
	return calls
}

// Record counts a call, given at least the start of its reply if that is an error.
func (s *Stats) Record(took time.Duration, rendered []byte) {
	if took > 0 {
		s.timed[min(bits.Len64(uint64((took-1)/time.Microsecond)), len(s.timed)-1)].Add(1)
		s.nanoseconds.Add(int64(took))
	} else {
		s.untimed.Add(1)
	}
	if len(rendered) > 0 && rendered[0] == '-' {
		s.failed.Add(1)
	}
}

// Fail counts a call that gave an error at once.
func (s *Stats) Fail() { s.Record(0, []byte("-")) }

// Reject counts a call that did not get to run.
func (s *Stats) Reject() { s.rejected.Add(1) }

func (n *Node) resetStats() {
	counters := []*atomic.Int64{&n.Counters.Connections, &n.Counters.RejectedConnections, &n.Counters.EvictedClients, &n.Counters.peakBytes}
	counters = append(counters, &n.Counters.Traffic.In, &n.Counters.Traffic.Out)
	activity, uncounted := n.cluster.Status().Activity, &n.Counters.uncounted
	uncounted.hits.Store(activity.Hits)
	uncounted.misses.Store(activity.Misses)
	uncounted.expiredKeys.Store(activity.ExpiredKeys)
	for _, command := range n.public {
		counters = append(counters, &command.Stats.untimed, &command.Stats.nanoseconds, &command.Stats.rejected, &command.Stats.failed)
		for i := range command.Stats.timed {
			counters = append(counters, &command.Stats.timed[i])
		}
	}
	for _, counter := range counters {
		counter.Store(0)
	}
}
