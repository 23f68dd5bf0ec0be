package node

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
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
	// waiting is set while there is a way to the leader.
	waiting atomic.Pointer[waitingReads]
}

// waitingReads are those for the next round.
type waitingReads struct {
	ready chan struct{}

	mu      sync.Mutex
	closed  bool
	runs    []entry.Run
	results []chan<- session.Result
}

func newQueries() *queries { return &queries{} }

func (q *queries) served() bool { return q.waiting.Load() != nil }

// ask returns once some, or none, of the ops are answered.
func (q *queries) ask(ops entry.Ops, result chan session.Result) session.Result {
	if w := q.waiting.Load(); w == nil || len(ops) > maxQueryBytes || !w.add(ops, result) {
		return session.Result{}
	}
	return <-result
}

// start serves rounds until stop is called. answer returns an outcome for each run, or for none.
// stop does not wait for the round under way, which may be a slow read, and nor do the reads behind it.
func (q *queries) start(ctx context.Context, answer func(context.Context, []entry.Run) []entry.RunOutcome) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	w := &waitingReads{ready: make(chan struct{}, 1)}
	q.waiting.Store(w)
	go func() {
		for {
			select {
			case <-w.ready:
				runtime.Gosched() // Lets connections that are about to ask get into this round.
			case <-ctx.Done():
				return
			}
			if runs, results := w.take(false); len(runs) > 0 {
				deliverReads(results, answer(ctx, runs))
			}
		}
	}()
	return func() {
		q.waiting.Store(nil)
		cancel()
		_, results := w.take(true)
		deliverReads(results, nil)
	}
}

func (w *waitingReads) add(ops entry.Ops, result chan<- session.Result) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return false
	}
	if w.runs, w.results = append(w.runs, entry.Run{Ops: ops}), append(w.results, result); len(w.runs) == 1 {
		signal(w.ready)
	}
	return true
}

func (w *waitingReads) take(last bool) (runs []entry.Run, results []chan<- session.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	runs, results = w.runs, w.results
	w.closed, w.runs, w.results = w.closed || last, make([]entry.Run, 0, len(runs)), make([]chan<- session.Result, 0, len(runs))
	return runs, results
}

func deliverReads(results []chan<- session.Result, outcomes []entry.RunOutcome) {
	for i, result := range results {
		if len(outcomes) == len(results) {
			result <- session.Result{Done: outcomes[i].Done, Replies: outcomes[i].Replies, Tail: outcomes[i].Tail}
		} else {
			result <- session.Result{}
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
