package resp

import (
	"sync/atomic"
	"time"
)

// stats are the server's figures since it started, or since CONFIG RESETSTAT.
type stats struct {
	connections, rejectedConnections, evictedClients atomic.Int64
	// peakBytes is the most data that INFO has seen.
	peakBytes atomic.Int64
}

type commandStats struct {
	calls, nanoseconds, rejected, failed atomic.Int64
}

// record counts a call, given at least the start of its reply if that is an error.
func (s *commandStats) record(took time.Duration, rendered []byte) {
	s.calls.Add(1)
	s.nanoseconds.Add(int64(took))
	if len(rendered) > 0 && rendered[0] == '-' {
		s.failed.Add(1)
	}
}

func (s *stats) notePeak(bytes int64) (peak int64) {
	for {
		if peak = s.peakBytes.Load(); bytes <= peak || s.peakBytes.CompareAndSwap(peak, bytes) {
			return max(peak, bytes)
		}
	}
}

func (s *Server) resetStats() {
	counters := []*atomic.Int64{&s.stats.connections, &s.stats.rejectedConnections, &s.stats.evictedClients, &s.stats.peakBytes}
	for _, command := range s.bindings.public() {
		counters = append(counters, &command.stats.calls, &command.stats.nanoseconds, &command.stats.rejected, &command.stats.failed)
	}
	for _, counter := range counters {
		counter.Store(0)
	}
}
