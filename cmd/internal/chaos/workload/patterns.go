package workload

import "raftlist/cmd/internal/chaos/check"

// pattern is one way to consume a queue. Each worker has a list of its own, held, that a pattern may use.
type pattern struct {
	name  string
	risks check.Risks
	// take waits briefly for a job. The reply is null, or the job, or an array that ends with it.
	take func(queue, held string) request
	// confirm, if set, tells the cluster that a job is finished.
	confirm func(held, job string) request
	// reap, if set, returns the job of a dead worker to the queue.
	reap func(queue, held string) request
}

const takeTimeout = "0.1"

func patterns() []pattern {
	pop := func(queue, _ string) request { return blocking("BLPOP", queue, takeTimeout) }
	move := func(queue, held string) request { return blocking("BLMOVE", queue, held, "LEFT", "RIGHT", takeTimeout) }
	remove := func(held, job string) request { return command("LREM", held, "1", job) }
	moveBack := func(queue, held string) request { return command("LMOVE", held, queue, "RIGHT", "LEFT") }
	return []pattern{
		{name: "plain pop", risks: check.Risks{Loses: true}, take: pop},
		{name: "BLMOVE + LREM", risks: check.Risks{Strands: true}, take: move, confirm: remove},
		{name: "BLMOVE + reaper", risks: check.Risks{Repeats: true}, take: move, confirm: remove, reap: moveBack},
		{name: "BLMOVE + reclaim-after", risks: check.Risks{Repeats: true, Reclaims: true}, take: move, confirm: remove},
	}
}
