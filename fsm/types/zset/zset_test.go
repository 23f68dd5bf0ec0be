package zset

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"raftlist/fsm/codec"
)

type model map[string]float64

func (m model) inOrder() (all []scored) {
	for member, score := range m {
		all = append(all, scored{score, member})
	}
	slices.SortFunc(all, func(a, b scored) int { return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member, b.Member)) })
	return all
}

func encoded(write func(*codec.Writer)) []byte {
	var stream bytes.Buffer
	w := codec.NewWriter(&stream)
	write(w)
	_, _ = w.Finish() // A buffer cannot fail.
	return stream.Bytes()
}

func decoded(stream []byte) (*sortedSet, error) {
	r := codec.NewReader(bytes.NewReader(stream))
	s := decodeSet(r).(*sortedSet)
	return s, r.Finish()
}

func expectContent(t *testing.T, s *sortedSet, want []scored) {
	t.Helper()
	charge := int64(setCost)
	for rank, e := range want {
		charge += memberCost + int64(len(e.Member))
		if score, found := s.Score([]byte(e.Member)); !found || score != e.Score || s.Rank([]byte(e.Member), score) != rank {
			t.Fatalf("%v is not at rank %d", e, rank)
		}
	}
	if s.Scores().Len() != len(want) || s.Bytes() != charge || !slices.Equal(slices.Collect(s.Walk(0, s.Len(), false)), want) {
		t.Fatalf("%d members in %d bytes differ from the model's %d in %d", s.Len(), s.Bytes(), len(want), charge)
	}
}

func change(random *rand.Rand, s *sortedSet, m model) {
	switch member, draw := strconv.Itoa(random.IntN(6000)), random.IntN(400); {
	case draw == 0:
		first := random.IntN(len(m) + 1)
		count := min(random.IntN(80), len(m)-first)
		for _, e := range m.inOrder()[first : first+count] {
			delete(m, e.Member)
		}
		s.RemoveRanks(first, count)
	case draw < 60:
		delete(m, member)
		s.Remove([]byte(member))
	default:
		m[member] = []float64{math.Inf(-1), math.Inf(1), float64(random.IntN(9)), random.NormFloat64()}[random.IntN(4)]
		s.Put([]byte(member), m[member])
	}
}

func TestASetFollowsItsModelAndLeavesClonesAlone(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, s, m := rand.New(rand.NewPCG(seed, 0)), newSortedSet(), model{}
			for round := range 8 {
				original, originalModel, stream := s, maps.Clone(m), make(chan []byte)
				go func() { stream <- encoded(original.Encode) }()
				s = s.Clone().(*sortedSet)
				for range 2 + 80*round*round {
					change(random, s, m)
				}
				restored, err := decoded(<-stream)
				if err != nil {
					t.Fatal(err)
				}
				expectContent(t, restored, originalModel.inOrder())
				expectContent(t, original, originalModel.inOrder())
				want := m.inOrder()
				expectContent(t, s, want)
				first := random.IntN(len(want) + 1)
				part := want[first : first+random.IntN(len(want)-first+1)]
				slices.Reverse(part)
				if !slices.Equal(slices.Collect(s.Walk(first, len(part), true)), part) {
					t.Fatalf("walking %d members down to rank %d went wrong", len(part), first)
				}
			}
		})
	}
}

func TestDecodeRefusesWhatEncodeNeverWrites(t *testing.T) {
	for name, entries := range map[string][]scored{"NaN": {{1, "a"}, {math.NaN(), "b"}}, "a repeat": {{1, "a"}, {2, "a"}}, "too few": {{1, "a"}}} {
		_, err := decoded(encoded(func(w *codec.Writer) {
			w.Count(2)
			for _, e := range entries {
				w.Uint(math.Float64bits(e.Score))
				w.Text(e.Member)
			}
		}))
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x02\x01\x01a\x02\x01b"))
	f.Add([]byte("\xff\xff\xff\xff\x0f\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x00"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		s, _ := decoded(stream)
		expectContent(t, s, model(maps.Collect(s.Scores().All)).inOrder())
	})
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestTheChargeIsCloseToTheRealCost(t *testing.T) {
	for _, size := range []int{1, 10, 30_000} {
		sets, before, charged := make([]*sortedSet, 30_000/size), heapBytes(), 0.0
		for i := range sets {
			sets[i] = newSortedSet()
			for n := range size {
				sets[i].Put(fmt.Append(nil, "member:", n), float64(n))
			}
			charged += float64(sets[i].Bytes())
		}
		if ratio := (heapBytes() - before) / charged; ratio < 0.7 || ratio > 1.3 {
			t.Errorf("sets of %d take %.2f times their charge", size, ratio)
		} else {
			t.Logf("sets of %d take %.2f times their charge", size, ratio)
		}
		runtime.KeepAlive(sets)
	}
}

func TestEveryScoreReadsBackFromItsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 50_000 {
		for _, score := range []float64{math.Float64frombits(random.Uint64()), math.Ldexp(1, random.IntN(2099)-1074), random.Float64() * math.Pow10(random.IntN(40)-15)} {
			if math.IsNaN(score) {
				continue
			}
			if back, ok := parseScore(formatScore(score)); !ok || back != score {
				t.Fatalf("%v is spelled %s", score, formatScore(score))
			}
		}
	}
}
