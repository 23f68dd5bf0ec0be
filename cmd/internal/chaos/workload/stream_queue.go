package workload

import (
	"context"
	"fmt"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

const consumerGroup = "workers"

// streamQueue is a queue whose jobs are a stream's entries. Each worker first claims what dead ones left pending.
type streamQueue struct{ *queue }

func newStreamQueue(key string) streamQueue {
	return streamQueue{newQueue(key, pattern{name: "XREADGROUP + XAUTOCLAIM + XACK", risks: check.Risks{Repeats: true, Reclaims: true}})}
}

func (streamQueue) policy() []string { return nil }

func (q streamQueue) run(ctx context.Context, env Env, index int) {
	c := newClient(env, index)
	// Any answer but BUSYGROUP or OK shows when the workers find no group.
	if _, err := c.retry(ctx, command("XGROUP", "CREATE", q.key, consumerGroup, "0", "MKSTREAM")); err == nil {
		q.runClients(ctx, env, index, func(job string) request { return command("XADD", q.key, "*", "job", job) }, q.work)
	}
	c.close()
}

// within follows a path into nested arrays, and gives an empty reply where that ends early.
func within(reply respclient.Reply, path ...int) respclient.Reply {
	for _, i := range path {
		if i >= len(reply.Items) {
			return respclient.Reply{}
		}
		reply = reply.Items[i]
	}
	return reply
}

// take returns an entry, or an empty reply.
func (q streamQueue) take(ctx context.Context, c *client, consumer string) (result, respclient.Reply) {
	taken := c.do(ctx, command("XAUTOCLAIM", q.key, consumerGroup, consumer, millis(shortLease), "0-0", "COUNT", "1"))
	if entry := within(taken.reply, 1, 0); taken.Ending != OK || entry.Items != nil {
		return taken, entry
	}
	taken = c.do(ctx, blocking("XREADGROUP", "GROUP", consumerGroup, consumer, "COUNT", "1", "BLOCK", "100", "STREAMS", q.key, ">"))
	return taken, within(taken.reply, 0, 1, 0)
}

func jobOf(entry respclient.Reply) string { return within(entry, 1, 1).String() }

func (q streamQueue) work(ctx context.Context, c *client, consumer string, f crashPoint) (alive bool) {
	taken, entry := q.take(ctx, c, consumer)
	if q.noteTake(taken); entry.Items == nil {
		return taken.Ending == OK && !taken.failed()
	}
	overran := false
	if alive = f == survives; alive {
		confirmed := c.do(ctx, command("XACK", q.key, consumerGroup, entry.Items[0].String()))
		// XACK succeeds after another worker's claim too. Idle times are in whole milliseconds.
		alive, overran = confirmed.Ending == OK, confirmed.End.Sub(taken.Start) > shortLease-time.Millisecond
	}
	q.noteDelivery(jobOf(entry), f, !alive || overran)
	return alive
}

// drain has a last worker, who is spared, finish the jobs that can be had. It notes those that stay pending.
func (q streamQueue) drain(ctx context.Context, c *client) error {
	defer c.close()
	consumer := q.newWorker()
	for deadline := time.Now().Add(returnLimit); ; pause.For(ctx, reapInterval) {
		left, err := q.unfinished(ctx, c)
		if err != nil || len(left) == 0 {
			return err
		}
		if time.Now().After(deadline) {
			for _, id := range left {
				q.note(id, func(job *check.Job) { job.Left++ })
			}
			return nil
		}
		for range left {
			q.work(ctx, c, consumer, survives)
		}
	}
}

// unfinished returns the jobs that are pending, after making the unread ones so.
func (q streamQueue) unfinished(ctx context.Context, c *client) (jobs []string, err error) {
	results, err := c.retry(ctx, request{commands: [][]string{{"MULTI"},
		{"XREADGROUP", "GROUP", consumerGroup, "audit", "STREAMS", q.key, ">"},
		{"XPENDING", q.key, consumerGroup, "-", "+", "1000000000"}, {"XRANGE", q.key, "-", "+"}, {"EXEC"}}})
	if err != nil {
		return nil, err
	}
	reply := results[0].reply
	if results[0].failed() {
		return nil, fmt.Errorf("reading %s got %.200s", q.key, reply)
	}
	pending := map[string]bool{}
	for _, row := range within(reply, 1).Items {
		pending[within(row, 0).String()] = true
	}
	for _, entry := range within(reply, 2).Items {
		if pending[within(entry, 0).String()] {
			jobs = append(jobs, jobOf(entry))
		}
	}
	return jobs, nil
}
