package zset

import (
	"math"

	"raftlist/fsm/command"
)

// guesses is how often a search goes by the scores before it falls back on halving.
const guesses = 8

// boundary is a place in a set.
type boundary struct {
	// Before tells whether the place lies before an entry.
	Before func(scored) bool
	// Score is about the score there, or NaN. To Search it is only a hint.
	Score float64
}

// below is the place just before the members with a score.
func below(score float64) boundary {
	return boundary{func(e scored) bool { return e.Score >= score }, score}
}

// above is the place just after the members with a score.
func above(score float64) boundary {
	return boundary{func(e scored) bool { return e.Score > score }, math.Nextafter(score, math.Inf(1))}
}

// Between returns the first entries, up to a limit, between two boundaries from below or above.
func (s *sortedSet) Between(from, to boundary, limit int) []scored {
	found := make([]scored, 0, min(limit, 16))
	s.order.Ascend(scored{Score: from.Score}, func(e scored) bool {
		if len(found) == limit || !from.Before(e) || to.Before(e) {
			return false
		}
		found = append(found, e)
		return true
	})
	return found
}

// Search returns the rank of the first entry that is past a boundary, or Len if none is. If the boundary does not
// agree with the order, its Score must be NaN. The result is then arbitrary, but the same for equal content.
func (s *sortedSet) Search(cut boundary) int {
	// The tree finds entries by rank but not ranks by entry, and each look is slow in a large set.
	// Scores are mostly times, which are spread evenly enough to tell where to look.
	low, high := 0, s.Len()-1
	if high < 0 {
		return 0
	}
	below, _ := s.order.Min()
	above, _ := s.order.Max()
	if !cut.Before(above) {
		return high + 1
	} else if cut.Before(below) {
		return 0
	}
	for looks := 0; high-low > 1; looks++ {
		share := (cut.Score - below.Score) / (above.Score - below.Score)
		if looks >= guesses || math.IsNaN(share) {
			share = 0.5
		}
		rank := min(max(low+int(share*float64(high-low)), low+1), high-1)
		if e := s.at(rank); cut.Before(e) {
			high, above = rank, e
		} else {
			low, below = rank, e
		}
	}
	return high
}

// Rank returns the rank of a member that has a score.
func (s *sortedSet) Rank(member []byte, score float64) int {
	sought := scored{score, command.BorrowText(member)}
	return s.Search(boundary{func(e scored) bool { return !e.before(sought) }, score})
}

// AtAnEnd reports whether a member with a score is, or would be, the first or last.
func (s *sortedSet) AtAnEnd(member []byte, score float64) bool {
	e := scored{score, command.BorrowText(member)}
	if last, _ := s.order.Max(); !e.before(last) {
		return true
	}
	first, _ := s.order.Min()
	return !first.before(e)
}
