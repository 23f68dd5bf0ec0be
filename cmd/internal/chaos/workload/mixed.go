package workload

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/check"
)

const (
	teamCount      = 3
	clientsPerTeam = 3
	meanPause      = 15 * time.Millisecond
)

type mixed struct {
	began time.Time
	teams []*team
	baits [][]check.Bait // by node
}

// Mixed makes calls of many kinds through every node, and checks them against the guarantees.
func Mixed() Workload { return &mixed{} }

func (w *mixed) Run(ctx context.Context, env Env) {
	w.began = time.Now()
	var clients sync.WaitGroup
	for i := range teamCount {
		t := &team{name: string(rune('p' + i))}
		w.teams = append(w.teams, t)
		for n := i * clientsPerTeam; n < (i+1)*clientsPerTeam; n++ {
			choose := &chooser{random: env.random(n), name: fmt.Sprintf("c%d", n)}
			clients.Go(func() { t.play(ctx, newClient(env, n), choose) })
		}
	}
	w.baits = make([][]check.Bait, len(env.Addrs))
	for node := range env.Addrs {
		clients.Go(func() { w.baits[node] = watchWaiters(ctx, env, node) })
	}
	clients.Wait()
}

func (t *team) play(ctx context.Context, c *client, choose *chooser) {
	defer c.close()
	g := t.current()
	for pause(ctx, jitter(choose.random, meanPause)) && c.connect(ctx) {
		// Reading a group on leaving it also pins down this connection's UNCERTAIN calls, which may not run later.
		ops, next := []check.Op{g.readOut()}, t.current()
		if next == g {
			ops = choose.pipeline(g)
		}
		var requests []request
		for _, op := range ops {
			requests = append(requests, requestFor(op))
		}
		for i, r := range c.pipeline(ctx, requests...) {
			if sent := !r.Start.IsZero(); sent {
				t.record(g, record{op: ops[i], conn: fmt.Sprintf("%s/%d", choose.name, c.dials), result: r})
			}
		}
		g = next
	}
}

func (w *mixed) Check(ctx context.Context, env Env) (Verdict, error) {
	env.Observe = nil
	histories, err := w.histories(ctx, env)
	if err != nil {
		return Verdict{}, err
	}
	return judge(ctx, histories, slices.Concat(w.baits...))
}

// histories ends each group's calls with a read of all its keys.
func (w *mixed) histories(ctx context.Context, env Env) ([]check.History, error) {
	runIDs, err := settle(ctx, env)
	if err != nil {
		return nil, err
	}
	c := newClient(env, 0)
	defer c.close()
	var groups []*group
	for _, t := range w.teams {
		groups = append(groups, t.groups...)
	}
	var histories []check.History
	for some := range slices.Chunk(groups, 100) {
		var reads []request
		for _, g := range some {
			reads = append(reads, requestFor(g.readOut()))
		}
		results, err := c.insist(ctx, reads...)
		if err != nil {
			return nil, err
		}
		for i, g := range some {
			var history check.History
			for _, r := range append(g.calls, record{op: g.readOut(), conn: "last", result: results[i]}) {
				history = append(history, check.Call{Op: r.op, Node: r.Node, Conn: r.conn, Ending: r.Ending, Reply: r.reply,
					Start: r.Start.Sub(w.began), End: r.End.Sub(w.began), MayLose: r.Ending == Unknown && r.mayLose(env, runIDs)})
			}
			histories = append(histories, history)
		}
	}
	return histories, nil
}

// mayLose is false for a node that said UNCERTAIN and lived to learn the outcome from the log: it owes a put-back.
func (r result) mayLose(env Env, runIDs []string) bool {
	return r.hungUp || r.runID != runIDs[r.Node] || env.InstalledSnapshot == nil || env.InstalledSnapshot(r.Node)
}
