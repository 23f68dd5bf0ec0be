package zset

import "math"

// guesses is how often a search goes by the scores before it falls back on halving.
const guesses = 8

// Cut is a place in a set.
type Cut struct {
	// Before tells whether the place lies before an entry.
	Before func(Entry) bool
	// Score is about the score there, or NaN. It only speeds a search up.
	Score float64
}

// Search returns the rank of the first entry that is past a cut, or Len if none is. If the cut does not
// agree with the order, its Score must be NaN. The result is then arbitrary, but the same for equal content.
func (s *Set) Search(cut Cut) int {
	// The tree finds entries by rank but not ranks by entry, and each look is slow in a large set.
	// Scores are mostly times, which are spread evenly enough to tell where to look.
	low, high := 0, s.Len()-1
	if high < 0 {
		return 0
	}
	below, above := s.at(low), s.at(high)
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
func (s *Set) Rank(member []byte, score float64) int {
	sought := Entry{score, borrow(member)}
	return s.Search(Cut{func(e Entry) bool { return !e.before(sought) }, score})
}
