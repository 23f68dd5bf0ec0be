package node

import (
	"context"
	"runtime"
	"sync"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/resp"
)

const (
	// queryTimeout is how long reads wait for the leader before they go through the log instead.
	queryTimeout = 200 * time.Millisecond
	// Larger pipelines of reads go through the log, which shares its room fairly.
	maxQueryBytes = 16 << 10
)

// queries gathers the reads that connections have ready, one round at a time, for an answer
// without the log. It promises nothing: what it leaves unanswered is submitted as usual.
type queries struct {
	ready chan struct{}

	mu sync.Mutex
	// open is set while serve runs.
	open    bool
	runs    []entry.Run
	results []chan<- resp.Result
}

func newQueries() *queries { return &queries{ready: make(chan struct{}, 1)} }

func (q *queries) served() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.open
}

// ask returns once some, or none, of the ops are answered.
func (q *queries) ask(ops entry.Ops, result chan resp.Result) resp.Result {
	q.mu.Lock()
	if !q.open || len(ops) > maxQueryBytes {
		q.mu.Unlock()
		return resp.Result{}
	}
	if q.runs, q.results = append(q.runs, entry.Run{Ops: ops}), append(q.results, result); len(q.runs) == 1 {
		signal(q.ready)
	}
	q.mu.Unlock()
	return <-result
}

// start serves rounds until stop is called. answer returns an outcome for each run, or for none.
func (q *queries) start(ctx context.Context, answer func(context.Context, []entry.Run) []entry.RunOutcome) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	q.take(true)
	serving.Go(func() {
		for open := true; open; {
			select {
			case <-q.ready:
				runtime.Gosched() // Lets connections that are about to ask get into this round.
			case <-ctx.Done():
				open = false
			}
			var outcomes []entry.RunOutcome
			runs, results := q.take(open)
			if open && len(runs) > 0 {
				outcomes = answer(ctx, runs)
			}
			deliverReads(results, outcomes)
		}
	})
	return func() { cancel(); serving.Wait() }
}

func (q *queries) take(open bool) (runs []entry.Run, results []chan<- resp.Result) {
	q.mu.Lock()
	defer q.mu.Unlock()
	runs, results = q.runs, q.results
	q.open, q.runs, q.results = open, make([]entry.Run, 0, len(runs)), make([]chan<- resp.Result, 0, len(runs))
	return runs, results
}

func deliverReads(results []chan<- resp.Result, outcomes []entry.RunOutcome) {
	for i, result := range results {
		if len(outcomes) == len(results) {
			result <- resp.Result{Done: outcomes[i].Done, Replies: outcomes[i].Replies}
		} else {
			result <- resp.Result{}
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
