package blocks

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"raftlist/fsm/block"
)

// table is one of Pebble's files, and what is still needed of it.
type table struct {
	first, last uint64 // no other table has an ID in this range
	fileBytes   int64
	live        []block.Ref
	liveBytes   int64
}

// compare places the table before, around or after an ID.
func (t *table) compare(id uint64) int {
	switch {
	case t.last < id:
		return -1
	case t.first > id:
		return 1
	}
	return 0
}

func (t *table) keep(refs ...block.Ref) {
	t.live = append(t.live, refs...)
	for _, ref := range refs {
		t.liveBytes += int64(ref.Bytes)
	}
}

// tables knows which blocks are live, so that a sweep reads and writes nothing. The kept snapshot is its durable form.
type tables struct {
	blocks, liveBytes, fileBytes, sweptBlocks atomic.Int64

	mu  sync.Mutex
	all []*table // by ID
}

func (ts *tables) load(found []*table, named []block.Ref) error {
	for _, ref := range named {
		at, ok := slices.BinarySearchFunc(found, ref.ID, (*table).compare)
		if !ok || found[at].liveBytes+int64(ref.Bytes) > found[at].fileBytes {
			return fmt.Errorf("block %d, which the snapshot names, is missing", ref.ID)
		}
		found[at].keep(ref)
	}
	for _, t := range found {
		ts.add(t)
	}
	return nil
}

// count adds a table to the totals, or with -1 takes it out.
func (ts *tables) count(t *table, sign int64) {
	ts.blocks.Add(sign * int64(len(t.live)))
	ts.liveBytes.Add(sign * t.liveBytes)
	ts.fileBytes.Add(sign * t.fileBytes)
}

func (ts *tables) add(newest *table) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.all = append(ts.all, newest)
	ts.count(newest, 1)
}

func (ts *tables) sweep(keep func(id uint64) bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.all {
		t.live = slices.DeleteFunc(t.live, func(ref block.Ref) bool {
			if keep(ref.ID) {
				return false
			}
			t.liveBytes -= int64(ref.Bytes)
			ts.liveBytes.Add(-int64(ref.Bytes))
			ts.blocks.Add(-1)
			ts.sweptBlocks.Add(1)
			return true
		})
	}
}

// replace puts a table, or nothing if it is nil, in place of those from first to last.
func (ts *tables) replace(first, last uint64, with *table) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	from, _ := slices.BinarySearchFunc(ts.all, first, (*table).compare)
	to, _ := slices.BinarySearchFunc(ts.all, last+1, (*table).compare)
	var replacement []*table
	if with != nil {
		for _, t := range ts.all[from:to] {
			with.keep(t.live...)
		}
		ts.count(with, 1)
		replacement = []*table{with}
	}
	for _, t := range ts.all[from:to] {
		ts.count(t, -1)
	}
	ts.all = slices.Replace(ts.all, from, to, replacement...)
}

// run is a range of neighbouring tables, with their live blocks.
type run struct {
	first, last uint64
	live        []block.Ref
}

// unused returns the runs that have no live block.
func (ts *tables) unused() (runs []run) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for i, t := range ts.all {
		switch {
		case len(t.live) > 0:
		case i > 0 && len(ts.all[i-1].live) == 0:
			runs[len(runs)-1].last = t.last
		default:
			runs = append(runs, run{first: t.first, last: t.last})
		}
	}
	return runs
}

// shortened returns as much of an unused run as to delete at once. The log's next sync waits until the
// file system has freed it, so that is one table, unless very many are waiting.
func (ts *tables) shortened(unused run) run {
	const stepsInAll = 512
	ts.mu.Lock()
	defer ts.mu.Unlock()
	from, _ := slices.BinarySearchFunc(ts.all, unused.first, (*table).compare)
	to, _ := slices.BinarySearchFunc(ts.all, unused.last, (*table).compare)
	return run{first: unused.first, last: ts.all[from+(to-from)/stepsInAll].last}
}

// liveShare is the cost of rewriting a table, for each byte of it. Keys and indexes count as live, since a rewrite keeps them.
func (t *table) liveShare() float64 {
	const tableOverhead, blockOverhead = 2 << 10, 128
	return float64(t.liveBytes+t.liveBytes>>10+tableOverhead+blockOverhead*int64(len(t.live))) / float64(t.fileBytes)
}

// sparsest returns the table with the lowest live share, if that is under limit. Neighbours come with it, up to
// tableBytes in all, if they are about as sparse or are tiny, so that the files do not get ever smaller.
func (ts *tables) sparsest(limit float64, tableBytes int64) (chosen run, ok bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	from, lowest := -1, limit
	for i, t := range ts.all {
		if share := t.liveShare(); share < lowest {
			from, lowest = i, share
		}
	}
	if from < 0 {
		return run{}, false
	}
	to, bytes := from, ts.all[from].liveBytes
	takes := func(t *table) bool {
		if bytes+t.liveBytes > tableBytes || t.liveShare() >= min(limit, lowest+0.1) && t.fileBytes > tableBytes/32 {
			return false
		}
		bytes += t.liveBytes
		return true
	}
	for from > 0 && takes(ts.all[from-1]) {
		from--
	}
	for to+1 < len(ts.all) && takes(ts.all[to+1]) {
		to++
	}
	chosen = run{first: ts.all[from].first, last: ts.all[to].last}
	for _, t := range ts.all[from : to+1] {
		chosen.live = append(chosen.live, t.live...)
	}
	return chosen, true
}
