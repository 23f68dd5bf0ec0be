package zset

import (
	"math"

	"raftlist/fsm/command"
)

// guesses is how often a search goes by its hint before it falls back on halving.
const guesses = 8

const (
	// longestHint bounds what a guess by name has to read.
	longestHint = 128
	// firstHalvings come before guesses by name, to get within one family of names. They always read the same few entries.
	firstHalvings = 5
)

// boundary is a place in a set.
type boundary struct {
	// Before tells whether the place lies before an entry.
	Before func(scored) bool
	// Score is about the score there, or NaN. To Search it is only a hint.
	Score float64
	// Name is about the name there, or empty. It is the hint where all scores are equal.
	Name string
}

// below is the place just before the members with a score.
func below(score float64) boundary {
	return boundary{Score: score, Before: func(e scored) bool { return e.Score >= score }}
}

// above is the place just after the members with a score.
func above(score float64) boundary {
	return boundary{Score: math.Nextafter(score, math.Inf(1)), Before: func(e scored) bool { return e.Score > score }}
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
	byName := below.Score == above.Score && cut.Name != "" && len(cut.Name) <= longestHint
	for looks := 0; high-low > 1; looks++ {
		share := math.NaN()
		if !byName && looks < guesses {
			share = (cut.Score - below.Score) / (above.Score - below.Score)
		} else if byName && firstHalvings <= looks && looks < firstHalvings+guesses {
			share = nameShare(below.Member, cut.Name, above.Member)
		}
		if math.IsNaN(share) {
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

// nameShare guesses how far a name lies on the way from low to high, or returns NaN. It reads what
// follows their common start as fractions, in the base that those bytes suggest: names are mostly ids.
func nameShare(low, name, high string) float64 {
	const places = 7
	for low != "" && name != "" && high != "" && low[0] == high[0] {
		low, name, high = low[1:], name[1:], high[1:]
	}
	least, most := math.MaxInt, 0
	for _, text := range [2]string{low, high} {
		for at := range min(len(text), places) {
			least, most = min(least, digitOf(text[at])), max(most, digitOf(text[at]))
		}
	}
	if least <= '9' {
		least, most = min(least, '0'), max(most, '9')
	}
	var values [3]int
	for i, text := range [3]string{low, name, high} {
		for at := range places {
			if values[i] *= most - least + 1; at < len(text) {
				values[i] += min(max(digitOf(text[at]), least), most) - least
			}
		}
	}
	if values[2] <= values[0] || values[1] < values[0] || values[1] > values[2] {
		return math.NaN()
	}
	return float64(values[1]-values[0]) / float64(values[2]-values[0])
}

// digitOf has the small letters follow the digits, as they do in hexadecimal.
func digitOf(b byte) int {
	if b >= 'a' {
		return int(b) - 'a' + '9' + 1
	}
	return int(b)
}

// Rank returns the rank of a member that has a score.
func (s *sortedSet) Rank(member []byte, score float64) int {
	sought := scored{score, command.BorrowText(member)}
	return s.Search(boundary{Score: score, Name: sought.Member, Before: func(e scored) bool { return !e.before(sought) }})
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
