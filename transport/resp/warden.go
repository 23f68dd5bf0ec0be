package resp

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	reviewInterval = 50 * time.Millisecond
	// While memory is plentiful, reviews rest for this long, or until a connection needs them.
	reviewRest = 450 * time.Millisecond
	// A client has stalled if it has moved less than paceBytes in stalledReviews.
	// Reviews stand in for time, so that a pause of this process is not held against anyone.
	paceBytes      = 256 << 10
	stalledReviews = 20
)

// warden bounds the unsent replies of all connections together, and
// disconnects the clients that sit on memory which others need.
//
// A reply's size is known only once it exists. So past the limit, connections with unsent
// replies run nothing more; past twice the limit, only those whose last replies were small
// do; and past three times the limit, none. One reply can be larger than all that. While its
// client keeps reading, it counts only towards the first, or it could never be delivered.
type warden struct {
	limit  int64
	unsent atomic.Int64
	// spared is the part of unsent that was that one reply's at the last review.
	spared atomic.Int64
	// localReads are made in turn, so that each sees the replies of those before it.
	localReads sync.Mutex

	needed chan struct{}

	mu       sync.Mutex
	reviewed chan struct{}

	// overflows counts the latest reviews in a row that found an overflow.
	overflows int
}

// pace is how a connection's client keeps up.
type pace struct {
	// holding is the connection's claim while only its client can free that.
	holding, received atomic.Int64
	// The reviews own the rest.
	moved  int64
	misses int
}

func (w *warden) crowded() bool     { return w.unsent.Load() > w.limit }
func (w *warden) overflowing() bool { return w.counted() > 2*w.limit }
func (w *warden) counted() int64    { return w.unsent.Load() - w.spared.Load() }

// bars reports whether a connection must wait even if it has no unsent replies.
func (w *warden) bars(light bool) bool {
	return w.overflowing() && (!light || w.counted() > 3*w.limit)
}

// rouse ends a rest.
func (w *warden) rouse() {
	select {
	case w.needed <- struct{}{}:
	default:
	}
}

// nextReview is closed after the next review.
func (w *warden) nextReview() <-chan struct{} {
	defer w.rouse()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reviewed == nil {
		w.reviewed = make(chan struct{})
	}
	return w.reviewed
}

func (w *warden) endReview() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reviewed != nil {
		close(w.reviewed)
		w.reviewed = nil
	}
}

func (s *Server) keepReviewing() {
	ticker := time.NewTicker(reviewInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.review()
			s.warden.endReview()
		case <-s.stopping.Done():
			return
		}
		if !s.warden.crowded() && !s.allowance.awaited() {
			ticker.Reset(reviewRest)
			select {
			case <-ticker.C:
			case <-s.warden.needed:
			case <-s.stopping.Done():
			}
			ticker.Reset(reviewInterval)
		}
	}
}

// holder is a connection that has memory tied up by its client.
type holder struct {
	*connection
	claimed, unsent int64
}

func (h holder) stalled() bool { return h.pace.misses >= stalledReviews }

// spare picks the largest of the holders that are reading a very large reply, if there is any.
func (w *warden) spare(holders []holder) *connection {
	for _, h := range holders {
		if h.unsent > int64(h.limits.unsentBytes) && !h.stalled() {
			w.spared.Store(h.unsent)
			return h.connection
		}
	}
	w.spared.Store(0)
	return nil
}

// review does nothing unless memory is short. Then it disconnects stalled clients, largest first.
func (s *Server) review() {
	w, awaited := &s.warden, s.allowance.awaited()
	var holders []holder
	if awaited || w.crowded() {
		holders = s.holders()
	}
	spared := w.spare(holders)
	if w.overflows++; !w.overflowing() {
		w.overflows = 0
	}
	for _, h := range holders {
		stalled := h.stalled()
		// An overflow holds up innocent clients, so patience is shorter, and in the end even a moving client must go.
		overdue := h.connection != spared && w.overflowing() && (h.pace.misses >= stalledReviews/4 || w.overflows >= stalledReviews)
		if h.claimed > 0 && awaited && stalled || h.unsent > 0 && (w.crowded() && stalled || overdue) {
			s.stats.evictedClients.Add(1)
			s.logger.Warn("closed a client connection that was slow to send its commands or read its replies while memory for clients ran short",
				"client", h.socket.RemoteAddr(), "command_bytes", h.claimed, "reply_bytes", h.unsent)
			h.kill()
		}
	}
}

// holders notes every client's pace, and returns those that hold memory, largest first.
func (s *Server) holders() (holders []holder) {
	for _, c := range s.unorderedClients() {
		h := holder{c, c.pace.holding.Load(), int64(c.socket.Unsent())}
		p, moved := &c.pace, c.pace.received.Load()+c.socket.Drained()
		if p.misses++; h.claimed+h.unsent == 0 || moved-p.moved >= paceBytes {
			p.moved, p.misses = moved, 0
		}
		if h.claimed+h.unsent > 0 {
			holders = append(holders, h)
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Compare(b.claimed+b.unsent, a.claimed+a.unsent) })
	return holders
}
