// Package workload has the clients that a chaos run sets on a cluster. They
// record what they see, and package check judges it.
package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/check"
)

// Env is the cluster under test.
type Env struct {
	Addrs []string // client addresses; nodes die and return
	Seed  uint64
	// Observe, if set, is called from any goroutine for each call of Run. Answered
	// blocking calls are left out, since their time says nothing about the cluster.
	Observe func(Sample)
	// InstalledSnapshot, if set, tells Check whether a node ever took a snapshot from
	// the leader, which can cost it a put-back. If nil, any node may have.
	InstalledSnapshot func(node int) bool
	// Patience, if set, is how long a client waits for a reply.
	Patience time.Duration
	// Failed, if set, is called from any goroutine for each call of Run that fails, observed or not.
	Failed func(description string)
	// CallLock, if set, is held for reading during each call, so locking it makes the clients rest.
	CallLock *sync.RWMutex
}

// Sample is one call.
type Sample struct {
	Start, End time.Time
	Node       int // an index into Env.Addrs
	Ending     Ending
}

// Ending is what a client knows of a call.
type Ending = check.Ending

// The endings of a call.
const (
	OK      = check.OK
	NotRun  = check.NotRun
	Unknown = check.Unknown
)

// Workload is good for one Run and then one Check.
type Workload interface {
	// Run makes calls until ctx ends, while faults happen.
	Run(ctx context.Context, env Env)
	// Check needs the healed cluster. An error means that it could not tell.
	Check(ctx context.Context, env Env) (Verdict, error)
}

// Verdict is what a workload found.
type Verdict struct {
	Checks   []Check
	Patterns []PatternResult
}

// Check is one property. It holds if there are no violations.
type Check struct {
	Name, Detail string
	Violations   []string
}

// PatternResult is what became of the jobs of one way to consume a queue.
type PatternResult struct {
	Name string
	check.Tally
	Kills int // of workers
	// Violated says that a check failed. If none did, the pattern's known risks explain every figure.
	Violated bool
}

// conclude withholds a pass from a run in doubt. A violation stands whatever else is unclear.
func (v Verdict) conclude(doubt error) (Verdict, error) {
	for _, c := range v.Checks {
		if len(c.Violations) > 0 {
			return v, nil
		}
	}
	return v, doubt
}

func requireAtLeast(needed, got int, what string) error {
	if got < needed {
		return fmt.Errorf("only %d %s, and a verdict needs %d: run for longer", got, what, needed)
	}
	return nil
}

func (e Env) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(e.Seed, uint64(stream))) }

func jitter(random *rand.Rand, mean time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(2 * mean)))
}
