// Package timeline tells how long the elements of a list have been in it, without a stamp on each.
//
// It divides the list into runs of neighbours that entered at about the same time. An age is never
// understated, and is overstated by less than a second or 1%. Times are Unix milliseconds.
package timeline

import (
	"math"

	"raftlist/fsm/types/list/deque"
	"raftlist/fsm/undo"
)

// windowMillis is how long an end's newest run takes more elements.
const windowMillis = 1000

// Timeline must hear of each element that enters or leaves its list. The zero value
// suits an empty list, and one whose elements entered at a time that nobody noted.
type Timeline struct {
	// The list is the left's fresh run, the filed ones, and the right's fresh run.
	fresh [2]freshRun
	filed *filedRuns
	// Removed counts the elements that have left. Those that have entered are that many and the list's length.
	Removed int64
}

// freshRun may be empty. Its elements entered in the window before until, or at an unknown time if that is 0.
type freshRun struct {
	count int
	until int64
}

func (f freshRun) run() run { return run{f.count, f.until - windowMillis, f.until} }

// Extend is the usual case of Insert, in a few instructions. It reports whether it applied.
func (t *Timeline) Extend(end deque.End, depth, count int, now int64) bool {
	f := &t.fresh[end&1]
	if uint64(f.until-1-now) >= windowMillis || depth > f.count {
		return false
	}
	f.count += count
	return true
}

// Insert notes that count elements enter a list of some length, depth elements in from an end. It returns the steps that took.
func (t *Timeline) Insert(end deque.End, depth, count, length int, now int64) (steps int) {
	if t.cover(length); depth == length && depth > 0 {
		end, depth = 1-end, 0
	}
	switch f := &t.fresh[end]; {
	case t.Extend(end, depth, count, now):
	case depth == 0:
		steps = t.file(end, now)
		*f = freshRun{count, now + windowMillis}
	default:
		steps = t.file(deque.Left, now) + t.file(deque.Right, now)
		steps += t.filed.insert(end.Index(depth, length+1), run{count, now, now + windowMillis})
	}
	return steps
}

// cover gives a list that was never tracked one run of unknown age.
func (t *Timeline) cover(length int) {
	if t.isBlank() && length > 0 {
		t.fresh[deque.Left] = freshRun{count: length}
	}
}

func (t *Timeline) isBlank() bool {
	return t.filed == nil && t.fresh[deque.Left].count+t.fresh[deque.Right].count == 0
}

// file empties an end's fresh run into the filed ones.
func (t *Timeline) file(end deque.End, now int64) (steps int) {
	f := &t.fresh[end]
	if f.count == 0 {
		return 0
	}
	if t.filed == nil {
		t.filed = &filedRuns{}
	}
	steps = t.filed.push(end, f.run(), now)
	f.count = 0
	return steps
}

// Trim notes that count elements leave at an end of a list of some length.
func (t *Timeline) Trim(end deque.End, count, length int) {
	t.cover(length)
	t.Removed += int64(count)
	near := min(count, t.fresh[end].count)
	t.fresh[end].count -= near
	if count -= near; count > 0 && t.filed != nil {
		if count = t.filed.trim(end, count); len(t.filed.runs) == 0 {
			t.filed = nil
		}
	}
	t.fresh[1-end].count -= count
}

// Remove notes that elements leave a list of some length. Their depths from an end
// rise, and are from before the first left. It returns the steps that took.
func (t *Timeline) Remove(from deque.End, depths []int, length int) (steps int) {
	t.cover(length)
	t.Removed += int64(len(depths))
	near, far := &t.fresh[from], &t.fresh[1-from]
	start, stop := near.count, length-far.count
	for ; len(depths) > 0 && depths[0] < start; depths = depths[1:] {
		near.count--
	}
	for ; len(depths) > 0 && depths[len(depths)-1] >= stop; depths = depths[:len(depths)-1] {
		far.count--
	}
	if len(depths) == 0 {
		return 0
	}
	if steps = t.filed.remove(from, depths, start); len(t.filed.runs) == 0 {
		t.filed = nil
	}
	return steps
}

// Earliest is when the oldest element of a list that is not empty entered, or unknown if that was not noted.
func (t *Timeline) Earliest(unknown int64) int64 {
	if t.isBlank() {
		return unknown
	}
	earliest := int64(math.MaxInt64)
	for r := range t.runs {
		earliest = min(earliest, r.since)
	}
	return known(earliest, unknown)
}

// Entered is Earliest for each of count elements from an index on.
func (t *Timeline) Entered(index, count int, unknown int64) (times []int64) {
	for r := range t.runs {
		for index -= r.count; index < 0 && len(times) < count; index++ {
			times = append(times, known(r.since, unknown))
		}
	}
	for len(times) < count {
		times = append(times, unknown)
	}
	return times
}

func known(since, unknown int64) int64 {
	if since < 0 {
		return unknown
	}
	return since
}

// runs yields those that have elements, from the left.
func (t *Timeline) runs(yield func(run) bool) {
	if f := t.fresh[deque.Left]; f.count > 0 && !yield(f.run()) {
		return
	}
	for i := range t.Marks() {
		if !yield(t.filed.at(i)) {
			return
		}
	}
	if f := t.fresh[deque.Right]; f.count > 0 {
		yield(f.run())
	}
}

// Marks is the number of runs beside those at the two ends.
func (t *Timeline) Marks() int {
	if t.filed == nil {
		return 0
	}
	return len(t.filed.runs)
}

// Bytes is the memory charged.
func (t *Timeline) Bytes() int64 { return runCost * int64(t.Marks()) }

// Clone returns a copy to change. It only reads t, which nobody may change from now on.
func (t *Timeline) Clone() Timeline {
	clone := *t
	if t.filed != nil {
		filed := *t.filed
		filed.shared, clone.filed = true, &filed
	}
	return clone
}

// Record lets a log take back all changes from now on.
func (t *Timeline) Record(log *undo.Log) {
	if log != nil {
		was := *t
		*t = was.Clone()
		log.AddFunc(func() { *t = was }, 0)
	}
}
