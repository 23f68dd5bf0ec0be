package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

const (
	// shortLease is also the time after which a moved job is reclaimed.
	shortLease = 300 * time.Millisecond
	// forever outlasts any run. So only a lost connection can bring back a tied job, and no DEDUP id is forgotten.
	forever       = 30 * 24 * time.Hour
	maxDeliveries = "5"
	// One job in poisonOdds is given back by every worker, and so becomes a dead letter.
	poisonOdds, poisonSuffix = 100, "-poison"
	// One job in delayOdds is pushed with DELAY, and as many with AT.
	delayOdds, pushDelay         = 8, 150 * time.Millisecond
	firstBackoff, longestBackoff = 50 * time.Millisecond, 200 * time.Millisecond
)

// leasedQueue is a producer and workers that use the queue commands, and the record of their jobs.
type leasedQueue struct {
	key, name string
	lease     time.Duration
	tied      bool
	// steers says that the cluster has AT, backoff and Q.NACK with DEAD.
	steers bool
	began  time.Time

	mu             sync.Mutex
	ledger         check.LeaseLedger
	kills, resends int
	errorReplies   []string
}

func newLeasedQueue(key string, tied, steers bool) *leasedQueue {
	q := &leasedQueue{key: key, name: "Q.TAKE + Q.ACK", lease: shortLease, tied: tied, steers: steers, began: time.Now(), ledger: check.LeaseLedger{}}
	if tied {
		q.name, q.lease = "Q.TAKE TIED + Q.ACK", forever
	}
	return q
}

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func (q *leasedQueue) note(id string, change func(*check.LeasedJob)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ledger[id] == nil {
		q.ledger[id] = &check.LeasedJob{}
		if q.steers {
			q.ledger[id].Backoff = check.Backoff{First: firstBackoff, Most: longestBackoff}
		}
	}
	change(q.ledger[id])
}

func (q *leasedQueue) call(ctx context.Context, c *client, r request) (check.Attempt, respclient.Reply) {
	got := c.do(ctx, r)
	if got.Ending == OK && got.reply.Kind == respclient.Error {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.errorReplies = append(q.errorReplies, fmt.Sprintf("%v got %s", r.commands[0], got.reply))
	}
	return check.Attempt{Start: got.Start.Sub(q.began), End: got.End.Sub(q.began), Ending: got.Ending, Accepted: got.reply.Int == 1}, got.reply
}

func (q *leasedQueue) policy() []string {
	policy := []string{q.key, "max-deliveries", maxDeliveries, "dedup-window", millis(forever)}
	if q.steers {
		policy = append(policy, "backoff", millis(firstBackoff), "backoff-max", millis(longestBackoff))
	}
	return policy
}

// drawDelay returns the options with which every push of a new job is sent.
func (q *leasedQueue) drawDelay(id string, random *rand.Rand) (options []string) {
	due := time.Now().Add(pushDelay)
	switch draw := random.IntN(delayOdds); {
	case !q.steers || draw > 1:
		return nil
	case draw == 0:
		options = []string{"DELAY", millis(pushDelay)}
	default:
		options = []string{"AT", strconv.FormatInt(due.UnixMilli()+1, 10)}
	}
	q.note(id, func(job *check.LeasedJob) { job.Due = due.Sub(q.began) })
	return options
}

func (q *leasedQueue) run(ctx context.Context, env Env, index int) {
	var clients sync.WaitGroup
	for node := range env.Addrs {
		clients.Go(func() {
			c, random := newClient(env, node), env.random(index*len(env.Addrs)+node)
			defer c.close()
			for ctx.Err() == nil {
				if !q.work(ctx, c, drawJobPlan(random)) {
					c.close()
					pause.For(ctx, redialPause)
				}
			}
		})
	}
	q.produce(ctx, env, env.random(-1-index))
	clients.Wait()
}

// produce sends each job to one node after another until it has an answer. Often it
// then sends that job again, or one from any time before.
func (q *leasedQueue) produce(ctx context.Context, env Env, random *rand.Rand) {
	var clients []*client
	for node := range env.Addrs {
		c := newClient(env, node)
		defer c.close()
		clients = append(clients, c)
	}
	turn, delays := 0, map[string][]string{}
	send := func(id string) {
		for answered := false; !answered && ctx.Err() == nil; turn++ {
			push, _ := q.call(ctx, clients[turn%len(clients)], command(append([]string{"Q.PUSH", q.key, id, "DEDUP", id}, delays[id]...)...))
			q.note(id, func(job *check.LeasedJob) {
				q.resends += min(len(job.Pushes), 1)
				job.Pushes = append(job.Pushes, push)
			})
			answered = push.Ending == OK
		}
	}
	for ids := []string{}; pause.For(ctx, jobInterval); {
		id := fmt.Sprintf("%s-%d", q.key, len(ids))
		if len(ids)%poisonOdds == minFinishedJobs {
			id += poisonSuffix
		}
		ids, delays[id] = append(ids, id), q.drawDelay(id, random)
		send(id)
		switch random.IntN(4) {
		case 0:
			send(id)
		case 1:
			send(ids[random.IntN(len(ids))])
		}
	}
}

// jobPlan is what a worker does with its next job.
type jobPlan struct {
	crashPoint                           crashPoint
	extends, overruns, givesBack, buries bool
}

func drawJobPlan(random *rand.Rand) jobPlan {
	return jobPlan{crashPoint: drawCrashPoint(random), extends: random.IntN(24) == 0, overruns: random.IntN(48) == 0, givesBack: random.IntN(16) == 0,
		buries: random.IntN(48) == 0}
}

// work takes at most one job. A worker whose call fails gives up, as if it had died.
func (q *leasedQueue) work(ctx context.Context, c *client, how jobPlan) (alive bool) {
	args := []string{"Q.TAKE", "1", q.key, "LEASE", millis(q.lease), "BLOCK", "100"}
	if q.tied {
		args = append(args, "TIED")
	}
	take, reply := q.call(ctx, c, blocking(args...))
	if len(reply.Items) == 0 {
		return take.Ending == OK
	}
	fields := reply.Items[0].Items
	receipt, id := fields[1].String(), fields[2].String()
	d := check.Delivery{Number: int(fields[3].Int), Start: take.Start, End: take.End, Lease: q.lease, Tied: q.tied}
	defer q.note(id, func(job *check.LeasedJob) {
		job.Deliveries = append(job.Deliveries, d)
		if how.crashPoint != survives {
			q.kills++
		}
	})
	use := func(attempts *[]check.Attempt, name string, more ...string) (answered bool) {
		attempt, _ := q.call(ctx, c, command(append([]string{name, q.key, receipt}, more...)...))
		*attempts = append(*attempts, attempt)
		return attempt.Ending == OK
	}
	if how.extends {
		// Together, the two pauses outlast the first lease.
		pause.For(ctx, shortLease*3/5)
		if !use(&d.Extends, "Q.EXTEND", millis(q.lease)) {
			return false
		}
		pause.For(ctx, shortLease*3/5)
	}
	if how.overruns {
		pause.For(ctx, shortLease*3/2)
	}
	givesBack := how.givesBack || strings.HasSuffix(id, poisonSuffix)
	buries := how.buries && q.steers
	d.Worked = !givesBack && !buries && how.crashPoint != diesBeforeWork
	switch {
	case how.crashPoint != survives:
		return false
	case buries:
		return use(&d.Burials, "Q.NACK", "DEAD")
	case givesBack:
		return use(&d.Nacks, "Q.NACK")
	default:
		return use(&d.Acks, "Q.ACK")
	}
}

// drain finishes the jobs that come back in time, and notes what is left after that.
func (q *leasedQueue) drain(ctx context.Context, c *client) error {
	defer c.close()
	for deadline := time.Now().Add(returnLimit); ; {
		reads := [][]string{{"LRANGE", q.key, "0", "-1"}, {"LRANGE", deadLetters(q.key), "0", "-1"}, {"Q.PENDING", q.key, "COUNT", "1000"}}
		if q.steers {
			reads = append(reads, []string{"Q.DELAYED", q.key, "COUNT", "1000"})
		}
		results, err := c.retry(ctx, transaction(reads...))
		if err != nil {
			return err
		}
		lists := results[0].reply
		ready, dead, away := within(lists, 0).Strings(), within(lists, 1).Strings(), slices.Concat(within(lists, 2).Items, within(lists, 3).Items)
		if len(ready) > 0 || len(away) > 0 && time.Now().Before(deadline) {
			for range max(len(ready), 1) {
				if !q.work(ctx, c, jobPlan{crashPoint: survives}) {
					c.close()
				}
			}
			continue
		}
		for _, row := range away {
			q.note(row.Items[1].String(), func(job *check.LeasedJob) { job.Left++ })
		}
		for _, id := range dead {
			q.note(id, func(job *check.LeasedJob) { job.Dead++ })
		}
		return nil
	}
}

func (q *leasedQueue) audit() audit {
	a := audit{Name: q.name, Kills: q.kills, resends: q.resends}
	a.Tally, a.LeaseViolations = q.ledger.Audit()
	a.Missing = append(q.errorReplies, a.Missing...)
	for _, job := range q.ledger {
		a.leases += len(job.Deliveries)
		for _, d := range job.Deliveries {
			a.acks += len(d.Acks)
		}
	}
	return a
}
