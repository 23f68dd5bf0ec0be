package workload

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/cmd/internal/chaos/prose"
)

const (
	minFinishedJobs = 10
	// returnLimit is how long the healed cluster has to bring back the jobs of dead workers.
	returnLimit = 15 * time.Second
)

// jobQueue is the clients of one way to consume a queue.
type jobQueue interface {
	// policy is the arguments of the Q.POLICY SET that it needs, if any.
	policy() []string
	run(ctx context.Context, env Env, index int)
	drain(ctx context.Context, c *client) error
	audit() audit
}

// audit is the judgement of one queue.
type audit struct {
	PatternResult
	check.LeaseViolations
	leases, acks, resends int
}

type consumers struct {
	queues    []jobQueue
	policyErr error
}

// Consumers kills workers between taking and finishing a job, and compares what each pattern makes of that.
func Consumers() Workload {
	w := &consumers{}
	for i, p := range patterns() {
		w.queues = append(w.queues, newQueue(fmt.Sprintf("jobs%d", i), p))
	}
	return w
}

func deadLetters(key string) string { return key + ":dead" }

func (w *consumers) setPolicies(ctx context.Context, c *client) error {
	defer c.close()
	var requests []request
	for _, q := range w.queues {
		if policy := q.policy(); policy != nil {
			requests = append(requests, command(append([]string{"Q.POLICY", "SET"}, policy...)...))
		}
	}
	results, err := c.retry(ctx, requests...)
	for _, r := range results {
		if r.reply.String() != "OK" {
			return fmt.Errorf("Q.POLICY SET got %s", r.reply)
		}
	}
	return err
}

func (w *consumers) Run(ctx context.Context, env Env) {
	var version clusterVersion
	version.ask(ctx, env.Addrs)
	newest := version.atLeast(streamsVersion)
	w.queues = append(w.queues, newLeasedQueue("leased", false, newest), newLeasedQueue("tied", true, newest))
	if newest {
		w.queues = append(w.queues, newStreamQueue("stream"))
	}
	if w.policyErr = w.setPolicies(ctx, newClient(env, 0)); w.policyErr != nil {
		return
	}
	var clients sync.WaitGroup
	for i, q := range w.queues {
		clients.Go(func() { q.run(ctx, env, i) })
	}
	clients.Wait()
}

func (w *consumers) Check(ctx context.Context, env Env) (Verdict, error) {
	if w.policyErr != nil {
		return Verdict{}, w.policyErr
	}
	env.Observe = nil
	if _, err := settle(ctx, env); err != nil {
		return Verdict{}, err
	}
	var audits []audit
	for _, q := range w.queues {
		if err := q.drain(ctx, newClient(env, 0)); err != nil {
			return Verdict{}, err
		}
		audits = append(audits, q.audit())
	}
	return judgeQueues(audits)
}

func judgeQueues(audits []audit) (Verdict, error) {
	var verdict Verdict
	var all audit
	var doubt error
	for _, a := range audits {
		for into, found := range map[*[]string][]string{
			&all.Missing: a.Missing, &all.Overlaps: a.Overlaps, &all.AfterAck: a.AfterAck, &all.Duplicates: a.Duplicates, &all.Early: a.Early,
		} {
			for _, violation := range found {
				*into, a.Violated = append(*into, a.Name+": "+violation), true
			}
		}
		all.Pushed, all.leases, all.acks, all.resends = all.Pushed+a.Pushed, all.leases+a.leases, all.acks+a.acks, all.resends+a.resends
		verdict.Patterns = append(verdict.Patterns, a.PatternResult)
		doubt = errors.Join(doubt, requireAtLeast(minFinishedJobs, a.Finished, "jobs were finished with "+a.Name))
	}
	verdict.Checks = []Check{
		{"jobs accounted for", prose.Counted(all.Pushed, "job") + ", each judged by what its pattern promises", all.Missing},
		{"one live lease at a time", prose.Counted(all.leases, "lease"), all.Overlaps},
		{"no delivery after acknowledgement", prose.Counted(all.acks, "acknowledgement"), all.AfterAck},
		{"each DEDUP id enqueued once", prose.Counted(all.resends, "resend"), all.Duplicates},
		{"no job comes early", "each waited for its DELAY, AT or backoff", all.Early},
	}
	return verdict.conclude(doubt)
}
