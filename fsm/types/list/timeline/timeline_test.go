package timeline

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"raftlist/fsm/codec"
	"raftlist/fsm/types/list/deque"
	"raftlist/fsm/undo"
)

const upgradeTime = 1_700_000_000_000

// stamped is a timeline beside the stamp for each element that it does without.
type stamped struct {
	Timeline
	stamps []int64
	now    int64
}

func (s *stamped) insert(end deque.End, depth, count int) {
	if !s.Extend(end, depth, count, s.now) {
		s.Insert(end, depth, count, len(s.stamps), s.now)
	}
	s.stamps = slices.Insert(s.stamps, end.Index(depth, len(s.stamps)+1), slices.Repeat([]int64{s.now}, count)...)
}

func (s *stamped) change(random *rand.Rand) {
	end, length := deque.End(random.IntN(2)), len(s.stamps)
	s.now += random.Int64N(1 << random.IntN(17))
	switch roll := random.IntN(10); {
	case roll < 5:
		s.insert(end, 0, 1+random.IntN(3))
	case roll < 7:
		s.insert(end, random.IntN(length+1), 1)
	case roll < 9:
		count := random.IntN(min(length, 5) + 1)
		s.Trim(end, count, length)
		s.stamps = s.stamps[count*int(1-end) : length-count*int(end)]
	default:
		depths := random.Perm(length)[:min(length, random.IntN(4))]
		slices.Sort(depths)
		s.Remove(end, depths, length)
		for removed, depth := range depths {
			index := end.Index(depth-removed, len(s.stamps))
			s.stamps = slices.Delete(s.stamps, index, index+1)
		}
	}
}

func (s *stamped) check(t *testing.T) {
	t.Helper()
	entered := s.Entered(0, len(s.stamps), upgradeTime)
	for i, stamp := range s.stamps {
		if excess := stamp - entered[i]; excess < 0 || excess >= max(1000, (s.now-stamp)/100) {
			t.Fatalf("element %d is %d ms old, not %d", i, s.now-stamp, s.now-entered[i])
		}
	}
	if len(entered) > 0 && s.Earliest(upgradeTime) != slices.Min(entered) {
		t.Fatalf("the earliest is %d, not %d", slices.Min(entered), s.Earliest(upgradeTime))
	}
}

func encoded(t *testing.T, line *Timeline) []byte {
	var out bytes.Buffer
	w := codec.NewWriter(&out)
	line.Encode(w)
	if _, err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEveryAgeIsRightToASecondOrOnePercent(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := &stamped{now: upgradeTime, stamps: slices.Repeat([]int64{upgradeTime}, int(seed%3)*10)}
		for range 1500 {
			s.change(random)
			s.check(t)
		}
	}
}

func TestCopiesAndUndoKeepWhatTheyHad(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 0)), &stamped{now: upgradeTime}
	for round := range 150 {
		frozen, before, stamps := s.Timeline, encoded(t, &s.Timeline), slices.Clone(s.stamps)
		var log undo.Log
		if round%2 == 0 {
			s.Record(&log)
		} else {
			s.Timeline = frozen.Clone()
		}
		for range 10 {
			s.change(random)
		}
		if round%4 == 0 {
			log.Revert()
			frozen, s.stamps = s.Timeline, stamps
		}
		if !bytes.Equal(encoded(t, &frozen), before) {
			t.Fatalf("round %d changed an earlier timeline", round)
		}
		if round%5 == 0 {
			r := codec.NewReader(bytes.NewReader(encoded(t, &s.Timeline)))
			if s.Timeline = Decode(r, len(s.stamps)); r.Finish() != nil {
				t.Fatal(r.Err())
			}
		}
		s.check(t)
	}
}

func TestMarksStayFew(t *testing.T) {
	steady := &stamped{now: upgradeTime}
	for steady.now-upgradeTime < 365*24*3600*1000 {
		steady.insert(deque.Right, 0, 1)
		steady.now += max(1000, (steady.now-upgradeTime)/2000)
	}
	for range 5000 {
		steady.insert(deque.Right, 0, 1)
		steady.now += 1000
	}
	if steady.check(t); steady.Marks() > maxRuns/2 {
		t.Errorf("a year's backlog has %d marks", steady.Marks())
	}

	random, shuffled := rand.New(rand.NewPCG(1, 0)), &stamped{now: upgradeTime}
	for i := range 3 * maxRuns {
		shuffled.now += 1000
		if shuffled.insert(deque.Left, random.IntN(i+1), 1); shuffled.Marks() > maxRuns {
			t.Fatalf("insertions at random left %d marks", shuffled.Marks())
		}
	}
	for i, entered := range shuffled.Entered(0, len(shuffled.stamps), 0) {
		if entered > shuffled.stamps[i] {
			t.Fatalf("coarser marks understate the age of element %d", i)
		}
	}
}
