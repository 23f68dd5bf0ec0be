package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

const (
	jobInterval  = 25 * time.Millisecond
	reapInterval = 200 * time.Millisecond
	// One job in killOdds kills its worker before the work, and as many after it.
	killOdds = 16
)

// crashPoint is how far a worker gets with its next job.
type crashPoint int

const (
	diesBeforeWork crashPoint = iota
	diesBeforeConfirming
	survives
)

func drawCrashPoint(random *rand.Rand) crashPoint {
	return min(crashPoint(random.IntN(killOdds)), survives)
}

// queue is one pattern's producer, workers and reaper, and the record of their jobs.
type queue struct {
	key     string
	pattern pattern

	mu     sync.Mutex
	ledger check.Ledger
	kills  int
	held   []string // the list of every worker so far
	// unreaped stands in for the expired heartbeats by which a real reaper finds dead workers.
	unreaped []string
}

func newQueue(key string, p pattern) *queue {
	return &queue{key: key, pattern: p, ledger: check.Ledger{Jobs: map[string]check.Job{}}}
}

func (q *queue) locked(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
}

func (q *queue) note(id string, change func(*check.Job)) {
	q.locked(func() {
		job := q.ledger.Jobs[id]
		change(&job)
		q.ledger.Jobs[id] = job
	})
}

func (q *queue) policy() []string {
	if !q.pattern.risks.Reclaims {
		return nil
	}
	return []string{q.key + ":worker*", "reclaim-after", millis(shortLease)}
}

// shift is a worker's attempt at one job. Held names the worker.
type shift func(ctx context.Context, c *client, held string, f crashPoint) (alive bool)

func (q *queue) run(ctx context.Context, env Env, index int) {
	q.runClients(ctx, env, index, func(job string) request { return command("RPUSH", q.key, job) }, q.work)
}

func (q *queue) runClients(ctx context.Context, env Env, index int, push func(job string) request, work shift) {
	var clients sync.WaitGroup
	clients.Go(func() { q.produce(ctx, newClient(env, index), push) })
	if q.pattern.reap != nil {
		clients.Go(func() { q.keepReaping(ctx, newClient(env, index+1)) })
	}
	for node := range env.Addrs {
		clients.Go(func() { q.keepWorking(ctx, newClient(env, node), env.random(index*len(env.Addrs)+node), work) })
	}
	clients.Wait()
}

func (q *queue) produce(ctx context.Context, c *client, push func(job string) request) {
	defer c.close()
	for n := 0; pause.For(ctx, jobInterval); n++ {
		id := fmt.Sprintf("%s-%d", q.key, n)
		pushed := c.do(ctx, push(id))
		q.note(id, func(job *check.Job) { job.Pushed, job.Push = true, pushed.Ending })
	}
}

func (q *queue) newWorker() (held string) {
	q.locked(func() {
		held = fmt.Sprintf("%s:worker%d", q.key, len(q.held))
		q.held = append(q.held, held)
	})
	return held
}

// keepWorking replaces each worker that dies.
func (q *queue) keepWorking(ctx context.Context, c *client, random *rand.Rand, work shift) {
	for ctx.Err() == nil {
		held := q.newWorker()
		for alive := true; alive; {
			alive = work(ctx, c, held, drawCrashPoint(random))
		}
		c.close()
		q.locked(func() { q.unreaped = append(q.unreaped, held) })
		pause.For(ctx, redialPause)
	}
}

// work takes at most one job. A worker whose call fails gives up, as if it had died.
func (q *queue) work(ctx context.Context, c *client, held string, f crashPoint) (alive bool) {
	taken := c.do(ctx, q.pattern.take(q.key, held))
	if q.noteTake(taken); taken.Ending != OK || taken.reply.Kind == respclient.Null {
		return taken.Ending == OK
	}
	id := taken.reply.String()
	if items := taken.reply.Strings(); len(items) > 0 {
		id = items[len(items)-1]
	}
	overran := false
	if alive = f == survives; alive && q.pattern.confirm != nil {
		confirmed := c.do(ctx, q.pattern.confirm(held, id))
		alive = confirmed.Ending == OK
		// A job that was reclaimed before its time has no such excuse for coming again.
		overran = q.pattern.risks.Reclaims && confirmed.reply.Int == 0 && confirmed.End.Sub(taken.Start) >= shortLease
	}
	q.noteDelivery(id, f, !alive || overran)
	return alive
}

func (q *queue) noteTake(taken result) {
	if taken.Ending == Unknown {
		q.locked(func() { q.ledger.UnknownTakes++ })
	}
}

func (q *queue) noteDelivery(id string, f crashPoint, dropped bool) {
	q.note(id, func(job *check.Job) {
		job.Deliveries++
		if f != survives {
			q.kills++
		}
		if f != diesBeforeWork {
			job.Finishes++
		}
		if dropped {
			job.Drops++
		}
	})
}

func (q *queue) keepReaping(ctx context.Context, c *client) {
	defer c.close()
	for pause.For(ctx, reapInterval) {
		var dead []string
		q.locked(func() { dead, q.unreaped = q.unreaped, nil })
		if q.reap(ctx, c, dead) != nil {
			return
		}
	}
}

func (q *queue) reap(ctx context.Context, c *client, dead []string) error {
	if q.pattern.reap == nil || len(dead) == 0 {
		return nil
	}
	var requests []request
	for _, held := range dead {
		requests = append(requests, q.pattern.reap(q.key, held))
	}
	_, err := c.retry(ctx, requests...)
	return err
}

// finishBacklog has last workers, who are spared, empty the queue.
func (q *queue) finishBacklog(ctx context.Context, c *client) error {
	for {
		if err := q.reap(ctx, c, q.held); err != nil {
			return err
		}
		// A take that times out does not show that the queue is empty.
		backlog, err := c.retry(ctx, command("LLEN", q.key))
		if err != nil || backlog[0].reply.Int == 0 {
			return err
		}
		held := q.newWorker()
		for range backlog[0].reply.Int {
			if !q.work(ctx, c, held, survives) {
				break
			}
		}
	}
}

// drain finishes the jobs that can be had, and notes what is left after that.
func (q *queue) drain(ctx context.Context, c *client) error {
	defer c.close()
	for deadline := time.Now().Add(returnLimit); ; pause.For(ctx, reapInterval) {
		if err := q.finishBacklog(ctx, c); err != nil {
			return err
		}
		var reads []check.Op
		for _, key := range append([]string{deadLetters(q.key), q.key}, q.held...) {
			reads = append(reads, check.Range(key))
		}
		results, err := c.retry(ctx, requestFor(check.Transaction(reads...)))
		if err != nil {
			return err
		}
		lists := results[0].reply.Items
		var left []string
		for _, list := range lists[1:] {
			left = append(left, list.Strings()...)
		}
		if q.pattern.risks.Reclaims && len(left) > 0 && time.Now().Before(deadline) {
			continue
		}
		for _, id := range left {
			q.note(id, func(job *check.Job) { job.Left++ })
		}
		for _, id := range lists[0].Strings() {
			q.note(id, func(job *check.Job) { job.Dead++ })
		}
		return nil
	}
}

func (q *queue) audit() audit {
	tally, violations := q.ledger.Audit(q.pattern.risks)
	return audit{PatternResult: PatternResult{Name: q.pattern.name, Tally: tally, Kills: q.kills}, Missing: violations}
}
