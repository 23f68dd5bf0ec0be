package blocks

import (
	"sync/atomic"
	"time"

	"raftlist/node/store/disk"
)

const (
	// A table that is at most this live is cheap to rewrite. One that is nearly all live is never worth it.
	cheapShare, dearShare = 0.15, 0.92
	// quietTime is how long after a sweep the reclaimer stops hoping that the next will empty more tables.
	quietTime = 10 * time.Second
)

// reclaimer gives back the space of swept blocks. It drops the tables that have no live block, and rewrites others
// without their garbage. It puts rewrites off within a budget, since the blocks of a queue mostly die soon after their
// neighbours.
type reclaimer struct {
	database *database
	tables   *tables
	scale
	// traffic leaves out the reclaimer's own.
	traffic        func() traffic
	drain          drainGauge
	swept          chan struct{}
	rewrittenBytes atomic.Int64
}

func newReclaimer(database *database, tables *tables, scale scale, traffic func() traffic) *reclaimer {
	return &reclaimer{database: database, tables: tables, scale: scale, traffic: traffic, swept: make(chan struct{}, 1)}
}

func (r *reclaimer) wake() {
	select {
	case r.swept <- struct{}{}:
	default:
	}
}

// run ends at the first error, which has stopped the node.
func (r *reclaimer) run(stop <-chan struct{}) {
	for r.drain.last = r.traffic(); ; {
		quiet := false
		select {
		case <-stop:
			return
		case <-r.swept:
		case <-time.After(quietTime):
			quiet = true
		}
		for more := true; more && len(r.swept) == 0; {
			var rest time.Duration
			var err error
			if more, rest, err = r.turn(quiet); err != nil {
				return
			}
			select {
			case <-stop:
				return
			case <-time.After(rest):
			}
		}
	}
}

// turn takes a step unless that can wait, and returns how long to rest before the next.
func (r *reclaimer) turn(quiet bool) (more bool, rest time.Duration, err error) {
	if r.givesWay() {
		return true, drainInterval, nil
	}
	began := time.Now()
	more, err = r.step(quiet)
	// Raft's log and the writer get the disk for at least half of the time.
	return more, time.Since(began), err
}

// givesWay reports whether consumers should have the disk to themselves for now.
func (r *reclaimer) givesWay() bool {
	if !r.drain.observe(r.traffic(), r.tableBytes()) {
		return false
	}
	free, err := disk.FreeBytes(r.database.path)
	return err == nil && mayPutOff(r.tables.fileBytes.Load()-r.tables.liveBytes.Load(), free)
}

func (r *reclaimer) step(quiet bool) (more bool, err error) {
	if unused := r.tables.unused(); len(unused) > 0 {
		some := r.tables.shortened(unused[0])
		return true, r.database.guard(func() error { return r.drop(some) })
	}
	live := r.tables.liveBytes.Load()
	limit, budget := cheapShare, live/5+r.slackBytes()
	if quiet {
		budget = live / 10
	}
	if r.tables.fileBytes.Load()-live > budget {
		limit = dearShare
	}
	chosen, ok := r.tables.sparsest(limit, r.tableBytes())
	if !ok || len(chosen.live) == 0 || !r.hasRoomFor(chosen) {
		return false, nil
	}
	return true, r.rewrite(chosen)
}

func (r *reclaimer) drop(unused run) error {
	err := r.database.drop(unused.first, unused.last)
	if err == nil {
		r.tables.replace(unused.first, unused.last, nil)
	}
	return err
}

// hasRoomFor keeps a rewrite, which can wait, from being what fills the disk.
func (r *reclaimer) hasRoomFor(chosen run) bool {
	needed := r.tableBytes()
	for _, ref := range chosen.live {
		needed += int64(ref.Bytes)
	}
	free, err := disk.FreeBytes(r.database.path)
	return err == nil && free >= needed
}

func (r *reclaimer) rewrite(chosen run) error {
	blocks := make([]sealed, len(chosen.live))
	for i, ref := range chosen.live {
		content, err := r.database.get(ref)
		if err != nil {
			r.database.unreadable(ref, err)
			return err
		}
		blocks[i] = sealed{ref, content}
	}
	rewritten, err := r.database.put(rewrittenTableFile, chosen.first, chosen.last, blocks)
	if err == nil {
		r.rewrittenBytes.Add(rewritten.fileBytes)
		r.tables.replace(chosen.first, chosen.last, rewritten)
	}
	return err
}
