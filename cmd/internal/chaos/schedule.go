package chaos

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// A node holds a command for 2 seconds, so only a long fault brings errors to clients.
	shortestLong, longestLong   = 2300 * time.Millisecond, 2700 * time.Millisecond
	shortestBrief, longestBrief = 50 * time.Millisecond, 700 * time.Millisecond
	shortestCalm, longestCalm   = 100 * time.Millisecond, 500 * time.Millisecond
	// After the first fault, which is always long, one in so many is.
	longOneIn = 8
)

// step is one fault in a schedule. Its calm starts when the cluster has
// recovered from the step before, so a slow machine runs the same steps.
type step struct {
	fault      fault
	calm, hold time.Duration
	seed       uint64 // for the fault's own choices, such as its victim
}

// schedule deals the scenario's faults like cards, at least one, until they
// fill the duration. A longer schedule starts with the shorter one. A plan is
// played whole and in its order instead.
func (s Scenario) schedule(seed uint64, duration time.Duration) (steps []step) {
	name := fnv.New64a()
	_, _ = name.Write([]byte(s.Name)) // never fails
	random := rand.New(rand.NewPCG(seed, name.Sum64()))
	if s.plan != nil {
		for _, planned := range s.plan(random) {
			steps = append(steps, newStep(planned, random, len(steps) == 0))
		}
		return steps
	}
	var deck []int
	for planned := time.Duration(0); len(s.faults) > 0; deck = deck[1:] {
		if len(deck) == 0 {
			deck = random.Perm(len(s.faults))
		}
		next := newStep(s.faults[deck[0]], random, len(steps) == 0)
		if planned += next.calm + next.hold; len(steps) > 0 && planned > duration {
			break
		}
		steps = append(steps, next)
	}
	return steps
}

// unreached names the scenario's faults that a schedule ends before.
func (s Scenario) unreached(steps []step) (names []string) {
	for _, f := range s.faults {
		if !slices.ContainsFunc(steps, func(dealt step) bool { return dealt.fault.name == f.name }) {
			names = append(names, f.name)
		}
	}
	return names
}

func newStep(fault fault, random *rand.Rand, first bool) step {
	next := step{fault, between(random, shortestCalm, longestCalm), between(random, shortestBrief, longestBrief), random.Uint64()}
	if first || random.IntN(longOneIn) == 0 {
		next.hold = between(random, shortestLong, longestLong)
	}
	return next
}

func between(random *rand.Rand, low, high time.Duration) time.Duration {
	return (low + time.Duration(random.Int64N(int64(high-low)))).Truncate(time.Millisecond)
}
