package workload

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
)

const minFinishedJobs = 10

type consumers struct{ queues []*queue }

// Consumers kills workers between taking and finishing a job, and compares what each pattern makes of that.
func Consumers() Workload {
	w := &consumers{}
	for i, p := range patterns() {
		w.queues = append(w.queues, newQueue(fmt.Sprintf("jobs%d", i), p))
	}
	return w
}

func (w *consumers) Run(ctx context.Context, env Env) {
	var clients sync.WaitGroup
	for i, q := range w.queues {
		clients.Go(func() { q.produce(ctx, newClient(env, i)) })
		if q.pattern.reap != nil {
			clients.Go(func() { q.keepReaping(ctx, newClient(env, i+1)) })
		}
		for node := range env.Addrs {
			clients.Go(func() { q.keepWorking(ctx, newClient(env, node), env.random(i*len(env.Addrs)+node)) })
		}
	}
	clients.Wait()
}

func (w *consumers) Check(ctx context.Context, env Env) (Verdict, error) {
	env.Observe = nil
	if _, err := settle(ctx, env); err != nil {
		return Verdict{}, err
	}
	table := Table{Title: "Jobs whose workers were killed",
		Header: []string{"pattern", "pushed", "finished", "lost", "stranded", "repeated"}}
	var verdict Verdict
	var doubt error
	for _, q := range w.queues {
		if err := q.drain(ctx, newClient(env, 0)); err != nil {
			return Verdict{}, err
		}
		tally, violations := q.ledger.Audit(q.pattern.risks)
		verdict.Checks = append(verdict.Checks, Check{Name: "jobs accounted for: " + q.pattern.name, Violations: violations,
			Detail: fmt.Sprintf("%d jobs, %d workers killed, %d takes with an unknown outcome", tally.Pushed, q.kills, q.ledger.UnknownTakes)})
		row := []string{q.pattern.name}
		for _, count := range []int{tally.Pushed, tally.Finished, tally.Lost, tally.Stranded, tally.Repeated} {
			row = append(row, strconv.Itoa(count))
		}
		table.Rows = append(table.Rows, row)
		doubt = errors.Join(doubt, requireAtLeast(minFinishedJobs, tally.Finished, "jobs were finished with "+q.pattern.name))
	}
	verdict.Tables = []Table{table}
	return verdict.conclude(doubt)
}
