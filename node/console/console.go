// Package console finds, follows and steers queues for the web console.
//
// A census of all queues gives their order and their sums. It is slow, and taken rarely. The few queues
// on a page are read afresh for each request, and a history follows those and the queues that rank first.
// All of that reads this node's copy of the data. Actions are ordinary commands, which go through the log.
package console

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/types/queue"
	"raftlist/node/replica"
	"raftlist/transport/pause"
	"raftlist/transport/web/api"
)

const (
	// lockPatience outlasts all but a slow command.
	lockPatience = 2 * time.Second
	// A refusal is warned of for this long.
	refusalMillis = 60_000
	// flowSince is the first version that keeps ages and totals for plain lists.
	flowSince entry.Version = 2
)

// Replica is the node's copy of the state.
type Replica interface {
	Summary() *replica.Summary
	Activity() fsm.Activity
	LockWithin(context.Context) (replica.State, bool)
}

// Config is what a console needs of its node.
type Config struct {
	// Self and Boot name this start of the node.
	Self, Boot uint64
	Replica    Replica
	// Open starts a session, as for a client's connection.
	Open func(conn uint64) Session
	// Ready reports whether the node is in touch with its cluster, and keeps up.
	Ready func() bool
}

func (c Config) applied() entry.BatchID { return c.Replica.Summary().Member(c.Self).Last }

// Console implements web.Console.
type Console struct {
	config    Config
	started   time.Time
	surveyor  *surveyor
	flows     flows
	history   history
	actor     actor
	refusedAt atomic.Int64
}

// Start returns a console that follows the queues until ctx ends.
func Start(ctx context.Context, config Config) *Console {
	c := &Console{config: config, started: time.Now(), actor: actor{open: config.Open, applied: config.applied}}
	c.surveyor = newSurveyor(c.takeCensus)
	go c.surveyor.run(ctx)
	go c.follow(ctx)
	return c
}

// now is Unix milliseconds that never step.
func (c *Console) now() int64 { return c.started.UnixMilli() + time.Since(c.started).Milliseconds() }

// caughtUp reports whether the node has applied all that happened before it started.
// Until then, its copy may be empty however much the cluster stores.
func (c *Console) caughtUp() bool { return c.config.applied().Boot == c.config.Boot }

// view is the state at one moment. It is valid only within look.
type view struct {
	machine *fsm.Machine
	now     entry.Time
	queues  queue.View
}

// look holds up commands while read runs.
func (c *Console) look(ctx context.Context, read func(view)) error {
	if !c.caughtUp() {
		return api.ErrBehind
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	state, ok := c.config.Replica.LockWithin(ctx)
	if !ok {
		return api.ErrBusy
	}
	defer state.Unlock()
	now := state.Now()
	read(view{state.Machine, now, state.Machine.Queues().At(now)})
	return nil
}

// follow samples the history, and watches for refusals. A node that is not ready
// sees a standstill and then a rush, neither of which happened, so it leaves a gap.
func (c *Console) follow(ctx context.Context) {
	refusals := int64(-1)
	for ; ctx.Err() == nil; pause.For(ctx, samplePause) {
		if !c.config.Ready() {
			refusals = -1
			continue
		}
		latest := c.config.Replica.Activity().Refusals
		if refusals >= 0 && latest > refusals {
			c.refusedAt.Store(c.now())
		}
		refusals = latest
		for keys := range slices.Chunk(c.history.keys(), pageRows) {
			if found, err := c.read(ctx, keys); err == nil {
				c.history.record(found, c.now())
			}
		}
	}
}

// Summary implements web.Console.
func (c *Console) Summary(ctx context.Context, seen bool) (summary api.Summary) {
	if !c.caughtUp() {
		return summary
	}
	if census := c.surveyor.current(ctx, seen); census != nil {
		summary = census.summary
	}
	if at := c.refusedAt.Load(); at > 0 && c.now()-at < refusalMillis {
		summary.RefusedAt = at
	}
	if summary.Known = true; !c.config.Ready() {
		summary.Rates = nil
	}
	return summary
}

// Act implements web.Console.
func (c *Console) Act(action api.Action) api.Outcome {
	outcome := c.actor.act(action)
	if outcome.Count > 0 {
		c.surveyor.outdate()
	}
	return outcome
}
