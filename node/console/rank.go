package console

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"raftlist/fsm/keyspace"
	"raftlist/transport/web/api"
)

const (
	// A busy queue keeps up while it has less than steadyDepth jobs, or than leave it in steadySeconds.
	// It then ranks as if it had steadyDepth, so that its row stays put.
	steadyDepth   = 100
	steadySeconds = 5
)

// troubles is a set, in which a worse trouble has a higher bit.
type troubles uint8

const (
	unread troubles = 1 << iota
	paused
	dead
	stalled
	full
	held
)

var troubleNames = [...]api.Trouble{api.NeverRead, api.Paused, api.Dead, api.Stalled, api.Full, api.Held}

// names lists the worst first.
func (t troubles) names() (names []api.Trouble) {
	for bit, name := range slices.Backward(troubleNames[:]) {
		if t&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// severity leaves out unread, since a list may be meant to be kept.
func (t troubles) severity() int { return bits.Len8(uint8(t &^ unread)) }

// row is figures, and what was concluded from them.
type row struct {
	figures
	troubles troubles
	in, out  float32
	depth    int64
}

func judge(f figures, w flow, now int64) row {
	r := row{figures: f, in: w.in, out: w.out}
	isOld := f.ready > 0 && f.oldestMillis >= stillMillis
	isStill := f.ready > 0 && now-w.drainedAt >= stillMillis
	mark := func(trouble troubles, has bool) {
		if has {
			r.troubles |= trouble
		}
	}
	mark(held, f.held > 0)
	mark(full, f.full)
	mark(dead, f.dead > 0)
	mark(paused, f.paused)
	if f.role == api.DeadLetters || f.role == api.Archive {
		return r // Their elements are not meant to leave, and are no backlog.
	}
	mark(stalled, f.popped > 0 && isStill && (isOld || !f.hasAge))
	mark(unread, f.popped == 0 && isOld && !f.paused && f.role != api.Stream) // XREAD leaves no trace.
	r.depth = f.ready + f.leased + f.delayed
	if isBusy := w.activeAt > 0 && now-w.activeAt < stillMillis; isBusy && r.depth < max(steadyDepth, int64(steadySeconds*w.out)) {
		r.depth = steadyDepth
	}
	return r
}

type order func(a, b *row) int

func byName(a, b *row) int { return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.DB, b.DB)) }

func byRank(a, b *row) int {
	if c := cmp.Or(cmp.Compare(b.troubles.severity(), a.troubles.severity()), cmp.Compare(b.depth, a.depth)); c != 0 {
		return c
	}
	return byName(a, b)
}

func greatestFirst[T cmp.Ordered](column func(*row) T) order {
	return func(a, b *row) int {
		if c := cmp.Compare(column(b), column(a)); c != 0 {
			return c
		}
		return byName(a, b)
	}
}

var orders = map[string]order{
	"name":    byName,
	"ready":   greatestFirst(func(r *row) int64 { return r.ready }),
	"oldest":  greatestFirst(func(r *row) int64 { return r.oldestMillis }),
	"in":      greatestFirst(func(r *row) float32 { return r.in }),
	"out":     greatestFirst(func(r *row) float32 { return r.out }),
	"leased":  greatestFirst(func(r *row) int64 { return r.leased }),
	"delayed": greatestFirst(func(r *row) int64 { return r.delayed }),
	"dead":    greatestFirst(func(r *row) int64 { return r.dead }),
	"waiting": greatestFirst(func(r *row) int64 { return r.waiting }),
}

// shortlist keeps the first of the rows offered. Most rows cost it one comparison.
type shortlist struct {
	order order
	limit int
	rows  []row
	// isCut says that rows[limit-1] is the last that is sure to be kept.
	isCut bool
}

func (s *shortlist) offer(r *row) {
	if s.isCut && s.order(r, &s.rows[s.limit-1]) >= 0 {
		return
	}
	if s.rows = append(s.rows, *r); len(s.rows) > s.limit+s.limit/4+pageRows {
		s.sort()
	}
}

func (s *shortlist) sort() []row {
	sort.Slice(s.rows, func(i, j int) bool { return s.order(&s.rows[i], &s.rows[j]) < 0 }) // slices.SortFunc would copy both rows to the heap.
	if len(s.rows) >= s.limit {
		s.rows, s.isCut = s.rows[:s.limit], true
	}
	return s.rows
}

func keysOf(rows []row) []keyspace.Key {
	keys := make([]keyspace.Key, len(rows))
	for i := range rows {
		keys[i] = rows[i].Key
	}
	return keys
}
