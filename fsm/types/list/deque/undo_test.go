package deque

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"raftlist/fsm/undo"
)

func (s *trial) change(t *rapid.T) {
	changes := []func(*rapid.T){s.Push, s.Insert, s.Rotate, s.Trim, s.Set, s.Remove, s.RemoveEqual, s.Seal, s.Seal}
	if len(s.model) == 0 {
		changes = changes[:1]
	}
	changes[drawUpTo(t, len(changes)-1)](t)
}

func TestRevertingBringsBackEveryElementAndTag(t *testing.T) {
	mixes := [][]int{{0, 1, 2}, {3, 100, 900, 3000}, {0, 60, largeBytes - 1, largeBytes, 70_000}}
	rapid.Check(t, func(t *rapid.T) {
		s := newTrial(rapid.SampledFrom(mixes).Draw(t, "sizes"))
		var log undo.Log
		for range 4 {
			s.Push(t)
			if s.change(t); rapid.Bool().Draw(t, "snapshot") {
				s.Clone(t)
			}
			before := slices.Clone(s.model)
			s.deque.Record(&log)
			for range drawUpTo(t, 8) {
				s.change(t)
			}
			s.check(t)
			s.deque.Record(nil)
			log.Revert()
			s.model = before
			s.check(t)
		}
		for _, p := range s.frozen {
			p.check(t)
		}
	})
}

func TestTheLogsChargeDoesNotDependOnLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newTrial([]int{3, 100, 900, largeBytes})
		for range 3 {
			s.change(t)
			s.Push(t)
		}
		restored, err := decode(encode(t, s.deque))
		if err != nil {
			t.Fatal(err)
		}
		var logs [2]undo.Log
		end, count, value := drawEnd(t), drawUpTo(t, len(s.model)-1), s.drawValue(t)
		for i, d := range []*Deque{s.deque, restored} {
			d.Record(&logs[i])
			d.Push(end, value, 0)
			d.Trim(end, count, func(uint64) {})
			d.Set(d.Len()/2, value)
			d.RemoveEqual(Left, 0, &Sought{Value: value}, 40, func(uint64) {})
			d.Record(nil)
		}
		if logs[0].Bytes != logs[1].Bytes || logs[0].Steps != logs[1].Steps {
			t.Fatalf("charged %d bytes and %d steps, but %d and %d after a restore", logs[0].Bytes, logs[0].Steps, logs[1].Bytes, logs[1].Steps)
		}
	})
}
