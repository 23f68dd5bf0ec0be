package zset

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestSearchIsRightAndShortHoweverScoresAreSpread(t *testing.T) {
	const size = 1 << 12
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"even":   random.Float64,
		"equal":  func() float64 { return 7 },
		"few":    func() float64 { return float64(random.IntN(3)) },
		"skewed": func() float64 { return math.Exp(600 * random.Float64()) },
		"extreme": func() float64 {
			return []float64{math.Inf(-1), -math.MaxFloat64, random.Float64(), math.MaxFloat64, math.Inf(1)}[random.IntN(5)]
		},
	} {
		s := newSortedSet()
		for i := range size {
			s.Put([]byte(strconv.Itoa(i)), draw())
		}
		for rank := range size {
			sought, looks := s.at(rank), 0
			got := s.Search(boundary{func(e scored) bool { looks++; return !e.before(sought) }, sought.Score})
			if got != rank || looks > 2+guesses+13 {
				t.Fatalf("%s: rank %d was found at %d, in %d looks", name, rank, got, looks)
			}
		}
	}
}

func TestBetweenAgreesWithRanks(t *testing.T) {
	scores := []float64{math.Inf(-1), -math.MaxFloat64, -1, 0, math.SmallestNonzeroFloat64, 1, math.Nextafter(1, 2), math.MaxFloat64, math.Inf(1)}
	s, cuts := newSortedSet(), []boundary{below(0.5), above(0.5), below(math.Copysign(0, -1)), above(math.Copysign(0, -1))}
	for i := range 300 {
		s.Put([]byte(strconv.Itoa(i)), scores[i%len(scores)])
	}
	s.Put(nil, 1)
	for _, score := range scores {
		cuts = append(cuts, below(score), above(score))
	}
	for _, from := range cuts {
		for _, to := range cuts {
			for _, limit := range []int{0, 1, 40, 1000} {
				first := s.Search(from)
				want := slices.Collect(s.Walk(first, min(max(s.Search(to)-first, 0), limit), false))
				if got := s.Between(from, to, limit); !slices.Equal(got, want) {
					t.Fatalf("from %v to %v, limit %d: %d entries differ from the %d by rank", from.Score, to.Score, limit, len(got), len(want))
				}
			}
		}
	}
}
