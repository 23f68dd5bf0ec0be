package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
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
			got := s.Search(boundary{Score: sought.Score, Before: func(e scored) bool { looks++; return !e.before(sought) }})
			if got != rank || looks > 2+guesses+13 {
				t.Fatalf("%s: rank %d was found at %d, in %d looks", name, rank, got, looks)
			}
		}
	}
}

func TestSearchByNameIsRightAndShort(t *testing.T) {
	const size, halvings, stride = 1 << 15, 15, 7
	random := rand.New(rand.NewPCG(1, 2))
	for kind, c := range map[string]struct {
		name      func(int) string
		meanLooks int
	}{
		"decimal":     {func(i int) string { return fmt.Sprintf("job:%06d", i) }, halvings - 4},
		"uneven":      {func(i int) string { return fmt.Sprint("job:", i) }, halvings - 4},
		"hexadecimal": {func(int) string { return fmt.Sprintf("%016x", random.Uint64()) }, halvings - 4},
		"skewed":      {func(i int) string { return strings.Repeat("\xff", i%128) + strings.Repeat("\x00", i/128) }, guesses + halvings},
	} {
		s, looks := newSortedSet(), 0
		for i := range size {
			s.Put([]byte(c.name(i)), 0)
		}
		for rank := 0; rank < size; rank += stride {
			cut := nameBoundary("["+s.at(rank).Member, false)
			before := cut.Before
			cut.Before = func(e scored) bool { looks++; return before(e) }
			if got := s.Search(cut); got != rank {
				t.Fatalf("%s: rank %d was found at %d", kind, rank, got)
			}
		}
		if mean := looks*stride/size - 2; mean > c.meanLooks { // Each search looks at both ends first.
			t.Errorf("%s: a search took %d looks", kind, mean)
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
