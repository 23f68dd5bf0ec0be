package zset

import (
	"math"
	"math/rand/v2"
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
		s := New()
		for i := range size {
			s.Put([]byte(strconv.Itoa(i)), draw())
		}
		for rank := range size {
			sought, looks := s.at(rank), 0
			got := s.Search(Cut{func(e Entry) bool { looks++; return !e.before(sought) }, sought.Score})
			if got != rank || looks > 2+guesses+13 {
				t.Fatalf("%s: rank %d was found at %d, in %d looks", name, rank, got, looks)
			}
		}
	}
}
