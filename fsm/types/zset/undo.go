package zset

import (
	"math"

	"raftlist/fsm/undo"
)

// Record has every change from now on added to a log, or to none if that is nil.
func (s *sortedSet) Record(log *undo.Log) { s.log = log }

func (s *sortedSet) noteAddition(member string) {
	if s.log != nil {
		s.log.Add(undo.Change{Target: (*addition)(s), Name: member}, 0)
	}
}

type addition sortedSet

func (a *addition) Revert(change *undo.Change) { (*sortedSet)(a).Remove(undo.Read(change.Name)) }

// noteScore notes the score that a member had before it was changed or removed.
func (s *sortedSet) noteScore(was scored) {
	if s.log != nil {
		s.log.Add(undo.Change{Target: (*lostScore)(s), Name: was.Member, Number: math.Float64bits(was.Score)}, len(was.Member))
	}
}

type lostScore sortedSet

func (l *lostScore) Revert(change *undo.Change) {
	(*sortedSet)(l).put(scored{math.Float64frombits(change.Number), change.Name})
}

func (s *sortedSet) empty() {
	log, scores, order, nameBytes, peak := s.log, s.scores, s.order, s.nameBytes, s.peak
	if log != nil {
		log.AddFunc(func() { s.scores, s.order, s.nameBytes, s.peak = scores, order, nameBytes, peak }, 0)
		log.Bytes += s.Bytes()
	}
	*s = *newSortedSet()
	s.log = log
}
