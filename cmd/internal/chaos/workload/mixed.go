package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/transport/pause"
)

const (
	teamCount      = 3
	clientsPerTeam = 3
	meanPause      = 15 * time.Millisecond
	// minLoneReads is for each node.
	minLoneReads = 3
)

type mixed struct {
	began         time.Time
	version       clusterVersion
	teams         []*team
	fedLists      [][]check.FedList // by node
	unpredictable unpredictableLog
}

// Mixed makes calls of many kinds through every node, and checks them against the guarantees.
func Mixed() Workload { return &mixed{} }

// MixedWithinLimits is Mixed without the scripts that run until they meet a limit, for a cluster whose limits are raised.
func MixedWithinLimits() Workload { return &mixed{unpredictable: unpredictableLog{withinLimits: true}} }

func (w *mixed) Run(ctx context.Context, env Env) {
	w.began = time.Now()
	var clients sync.WaitGroup
	w.version.ask(ctx, env.Addrs)
	w.unpredictable.version = &w.version
	clients.Go(func() { w.version.follow(ctx, env.Addrs) })
	// Only the teams' main clients are timed, so that reads cannot hide a pause in writes.
	untimed := env
	untimed.Observe = nil
	for i := range teamCount {
		t := &team{name: string(rune('p' + i)), version: &w.version, offset: i}
		w.teams = append(w.teams, t)
		for n := i * clientsPerTeam; n < (i+1)*clientsPerTeam; n++ {
			choose := &chooser{random: env.random(n), name: fmt.Sprintf("c%d", n)}
			clients.Go(func() { t.play(ctx, newClient(env, n), choose) })
		}
		for node := range env.Addrs {
			n := i*len(env.Addrs) + node
			c, choose := newClient(untimed, node), &chooser{random: env.random(-1 - n), name: fmt.Sprintf("r%d", n)}
			c.pinned = true
			clients.Go(func() { t.readAlone(ctx, c, choose) })
		}
	}
	w.fedLists = make([][]check.FedList, len(env.Addrs))
	for node := range env.Addrs {
		clients.Go(func() { w.fedLists[node] = watchWaiters(ctx, env, node) })
		clients.Go(func() { w.unpredictable.send(ctx, newClient(untimed, node), env.random(teamCount*clientsPerTeam+node)) })
	}
	clients.Wait()
}

func (t *team) play(ctx context.Context, c *client, choose *chooser) {
	defer c.close()
	g := t.current()
	for pause.For(ctx, jitter(choose.random, meanPause)) && c.connect(ctx) {
		ops, next := g.farewell(), t.current()
		if next == g {
			ops = choose.pipeline(g)
		}
		for len(ops) > 0 {
			var followUps []check.Op
			for _, r := range choose.send(ctx, c, ops...) {
				t.record(g, r)
				followUps = append(followUps, r.op.FollowUp(r.reply)...)
			}
			ops = followUps
		}
		g = next
	}
}

// readAlone sends one read at a time and nothing else, which a node may answer without the log.
// It stays on its node when that is cut off, and follows the team to keys written elsewhere.
func (t *team) readAlone(ctx context.Context, c *client, choose *chooser) {
	defer c.close()
	for pause.For(ctx, jitter(choose.random, meanPause)) && c.connect(ctx) {
		g := t.current()
		for _, r := range choose.send(ctx, c, choose.read(g)) {
			if r.Ending == OK {
				t.recordLoneRead(g, r)
			}
		}
	}
}

// send pipelines the operations, and returns a record of each that was sent.
func (c *chooser) send(ctx context.Context, through *client, ops ...check.Op) (records []record) {
	var requests []request
	for _, op := range ops {
		requests = append(requests, requestFor(op))
	}
	for i, r := range through.pipeline(ctx, requests...) {
		if sent := !r.Start.IsZero(); sent {
			records = append(records, record{op: ops[i], conn: fmt.Sprintf("%s/%d", c.name, through.dials), result: r})
		}
	}
	return records
}

func (w *mixed) Check(ctx context.Context, env Env) (Verdict, error) {
	env.Observe = nil
	histories, err := w.histories(ctx, env)
	if err != nil {
		return Verdict{}, err
	}
	verdict, doubt := judge(ctx, histories, slices.Concat(w.fedLists...))
	unpredictable, err := w.unpredictable.finish(ctx, newClient(env, 0))
	if err == nil {
		verdict.Checks = append(verdict.Checks, unpredictable)
	}
	reads := make([]int, len(env.Addrs))
	for _, g := range w.groups() {
		for _, r := range g.loneReads {
			reads[r.Node]++
		}
	}
	return verdict.conclude(errors.Join(doubt, err, requireAtLeast(minLoneReads, slices.Min(reads), "reads were answered by one of the nodes")))
}

func (w *mixed) groups() (groups []*group) {
	for _, t := range w.teams {
		groups = append(groups, t.groups...)
	}
	return groups
}

// histories ends each group's calls with a read of all its keys.
func (w *mixed) histories(ctx context.Context, env Env) ([]check.History, error) {
	runIDs, err := settle(ctx, env)
	if err != nil {
		return nil, err
	}
	c := newClient(env, 0)
	defer c.close()
	var histories []check.History
	for some := range slices.Chunk(w.groups(), 100) {
		var reads []request
		for _, g := range some {
			reads = append(reads, requestFor(g.readOut()))
		}
		results, err := c.retry(ctx, reads...)
		if err != nil {
			return nil, err
		}
		for i, g := range some {
			var history check.History
			for _, r := range slices.Concat(g.calls, g.loneReads, []record{{op: g.readOut(), conn: "last", result: results[i]}}) {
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
