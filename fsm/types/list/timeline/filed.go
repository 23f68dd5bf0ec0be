package timeline

import (
	"slices"

	"raftlist/fsm/types/list/deque"
)

const (
	runCost = 24
	// maxRuns is about twice what a year's backlog needs. Only insertions in the middle get there, and ages then grow coarser.
	maxRuns = 4096
	// Runs are merged each time that there are mergeEvery more.
	mergeEvery = 32
	// precision is the part of its age that a run may span.
	precision = 100
)

// run is neighbouring elements that entered from since on, and before until.
type run struct {
	count        int
	since, until int64
}

// absorb adds another run's elements, if the span of both is within slack times what their age allows.
func (r *run) absorb(other run, now, slack int64) bool {
	both := run{r.count + other.count, min(r.since, other.since), max(r.until, other.until)}
	if (both.until-both.since-1)/slack >= max(windowMillis, (now-both.until)/precision) {
		return false
	}
	*r = both
	return true
}

// filedRuns are the runs between the fresh ones, from the left. None is empty.
type filedRuns struct {
	runs []run
	// gone counts what has left the outermost run at each end, so that a pop writes to no shared memory.
	gone [2]int
	// shared says that a snapshot or an undo log has the same memory.
	shared bool
}

func (f *filedRuns) at(i int) run {
	r := f.runs[i]
	if i == 0 {
		r.count -= f.gone[deque.Left]
	}
	if i == len(f.runs)-1 {
		r.count -= f.gone[deque.Right]
	}
	return r
}

// own comes before any write to runs. It returns the steps of a pass over them, which may have been a copy.
func (f *filedRuns) own() (steps int) {
	if f.shared {
		f.runs, f.shared = slices.Clone(f.runs), false
	}
	if last := len(f.runs) - 1; last >= 0 {
		f.runs[0].count -= f.gone[deque.Left]
		f.runs[last].count -= f.gone[deque.Right]
	}
	f.gone = [2]int{}
	return 8 + len(f.runs)
}

func (f *filedRuns) push(end deque.End, r run, now int64) (steps int) {
	steps, before := f.own(), len(f.runs)
	if before > 0 && f.runs[end.Index(0, before)].absorb(r, now, 1) {
		return steps
	}
	f.runs = slices.Insert(f.runs, int(end)*before, r)
	return steps + f.mergeIfDue(before, now)
}

// insert puts a run that begins now at an index, which is not at an end.
func (f *filedRuns) insert(index int, r run) (steps int) {
	steps, before, i := f.own(), len(f.runs), 0
	for ; index > f.runs[i].count; i++ {
		index -= f.runs[i].count
	}
	takes := func(i int) bool { return f.runs[i].since <= r.since && r.since < f.runs[i].until }
	switch rest := f.runs[i]; {
	case takes(i):
		f.runs[i].count += r.count
	case index < rest.count:
		f.runs[i].count, rest.count = index, rest.count-index
		f.runs = slices.Insert(f.runs, i+1, r, rest)
	case takes(i + 1):
		f.runs[i+1].count += r.count
	default:
		f.runs = slices.Insert(f.runs, i+1, r)
	}
	return steps + f.mergeIfDue(before, r.since)
}

// mergeIfDue follows a rise in the number of runs.
func (f *filedRuns) mergeIfDue(before int, now int64) (steps int) {
	if before/mergeEvery == len(f.runs)/mergeEvery {
		return 0
	}
	steps = f.merge(now, 1)
	if len(f.runs) >= maxRuns {
		for slack := int64(2); len(f.runs) > maxRuns*3/4; slack *= 2 {
			steps += f.merge(now, slack)
		}
	}
	return steps
}

func (f *filedRuns) merge(now, slack int64) (steps int) {
	kept := f.runs[:1]
	for _, r := range f.runs[1:] {
		if !kept[len(kept)-1].absorb(r, now, slack) {
			kept = append(kept, r)
		}
	}
	steps, f.runs = 2*len(f.runs), kept
	return steps
}

// trim takes up to count elements at an end, and returns how many are still to take.
func (f *filedRuns) trim(end deque.End, count int) int {
	for len(f.runs) > 0 {
		outer := f.at(end.Index(0, len(f.runs))).count
		if count < outer {
			f.gone[end] += count
			return 0
		}
		count, f.gone[end] = count-outer, 0
		f.runs = f.runs[1-int(end) : len(f.runs)-int(end)]
	}
	return count
}

// remove takes the elements at rising depths from an end, where the nearest run begins at depth start.
func (f *filedRuns) remove(from deque.End, depths []int, start int) (steps int) {
	steps = f.own()
	emptied := false
	for n := 0; len(depths) > 0; n++ {
		r := &f.runs[from.Index(n, len(f.runs))]
		for start += r.count; len(depths) > 0 && depths[0] < start; depths = depths[1:] {
			r.count--
		}
		emptied = emptied || r.count == 0
	}
	if emptied {
		f.runs = slices.DeleteFunc(f.runs, func(r run) bool { return r.count == 0 })
	}
	return steps
}
