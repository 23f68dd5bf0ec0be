package workload

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/check"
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
	audit() (pattern string, tally check.Tally, checks []Check)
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
	w.queues = append(w.queues, newLeasedQueue("leased", false), newLeasedQueue("tied", true))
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
	if version.ask(ctx, env.Addrs); version.atLeast(streamsVersion) {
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
	table := Table{Title: "Jobs whose workers were killed",
		Header: []string{"pattern", "pushed", "finished", "dead letters", "lost", "stranded", "repeated"}}
	var verdict Verdict
	var doubt error
	for _, q := range w.queues {
		if err := q.drain(ctx, newClient(env, 0)); err != nil {
			return Verdict{}, err
		}
		pattern, tally, checks := q.audit()
		for _, c := range checks {
			c.Name += ": " + pattern
			verdict.Checks = append(verdict.Checks, c)
		}
		row := []string{pattern}
		for _, count := range []int{tally.Pushed, tally.Finished, tally.Dead, tally.Lost, tally.Stranded, tally.Repeated} {
			row = append(row, strconv.Itoa(count))
		}
		table.Rows = append(table.Rows, row)
		doubt = errors.Join(doubt, requireAtLeast(minFinishedJobs, tally.Finished, "jobs were finished with "+pattern))
	}
	verdict.Tables = []Table{table}
	return verdict.conclude(doubt)
}
