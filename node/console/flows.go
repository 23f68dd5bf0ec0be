package console

import (
	"hash/maphash"
	"maps"
	"sync"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/transport/web/api"
)

const (
	// A queue is stalled once it has had jobs, and none has left, for this long. It is busy for as long after one came or left.
	stillMillis = 60_000
	// Rates over less time than this would be noise.
	leastRateMillis = 1000
)

var flowSeed = maphash.MakeSeed()

// flows remember each queue's totals from one census to the next. They hold no names, and so nothing for the garbage collector to scan.
type flows struct {
	mu     sync.Mutex
	byHash map[uint64]flow
	round  uint32
}

type flow struct {
	at, pushed, popped int64
	cursor             command.Position
	// drainedAt is when the queue was last seen empty or losing jobs, and activeAt when it was last seen to gain or lose any.
	drainedAt, activeAt int64
	in, out             float32
	round               uint32
	hasRates            bool
}

// after returns the flow as of later figures. A node that is not live cannot tell a stall of the queue from its own.
func (w flow) after(f *figures, now int64, live bool) flow {
	if w.at == 0 || !live {
		return flow{at: now, pushed: f.pushed, popped: f.popped, cursor: f.cursor, drainedAt: now, round: w.round}
	}
	wasRead := f.popped != w.popped
	if f.role == api.Stream { // Its popped also rises when unread entries are trimmed, or while the lag is unknown.
		wasRead, w.cursor = f.cursor != w.cursor, f.cursor
	}
	if wasRead || f.ready == 0 || f.paused {
		w.drainedAt = now
	}
	if f.popped != w.popped || f.pushed != w.pushed {
		w.activeAt = now
	}
	if millis := now - w.at; millis >= leastRateMillis {
		w.in, w.out = float32(perSecond(w.pushed, f.pushed, millis)), float32(perSecond(w.popped, f.popped, millis))
		w.at, w.pushed, w.popped, w.hasRates = now, f.pushed, f.popped, f.hasFlow
	}
	return w
}

// perSecond allows for totals that start again.
func perSecond(before, after, millis int64) float64 {
	return 1000 * float64(max(after-before, 0)) / float64(millis)
}

// note records figures. It reports false if this round has seen the queue already.
func (s *flows) note(f *figures, now int64, live bool) (_ flow, isFirst bool) {
	hash := hashOf(f.Key)
	s.mu.Lock()
	defer s.mu.Unlock()
	before, known := s.byHash[hash]
	if known && before.round == s.round {
		return before, false
	}
	w := before.after(f, now, live)
	if w.round = s.round; known || len(s.byHash) < maxListed {
		if s.byHash == nil {
			s.byHash = map[uint64]flow{}
		}
		s.byHash[hash] = w
	}
	return w, true
}

// peek is note without the record.
func (s *flows) peek(f *figures, now int64, live bool) flow {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byHash[hashOf(f.Key)].after(f, now, live)
}

// endRound forgets the queues that are gone, if the round was complete.
func (s *flows) endRound(complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if complete {
		maps.DeleteFunc(s.byHash, func(_ uint64, w flow) bool { return w.round != s.round })
	}
	s.round++
}

func hashOf(key keyspace.Key) uint64 { return maphash.String(flowSeed, key.Name) + uint64(key.DB) }
