package read

import (
	"context"
	"sync"

	"raftlist/fsm/entry"
	"raftlist/transport/pause"
	"raftlist/transport/resp/session"
)

// Source is a way to the leader, which may be this node. It takes one round of reads at a time.
type Source interface {
	// begin returns a channel that receives once waiting can gain nothing, or nil if that is so already.
	begin(runs []entry.Run) (decided <-chan struct{})
	// end returns an outcome for each run, or for none.
	end(context.Context) []entry.RunOutcome
}

// Queue has a node's reads for as long as one Source serves them.
type Queue struct {
	reader *Reader
	source Source
	ready  chan struct{}
	// asking are the clients of the round under way. Only Begin and End use it.
	asking []chan<- session.Result

	mu      sync.Mutex
	closed  bool
	runs    []entry.Run
	waiting []chan<- session.Result
}

// Connect has reads wait for source, until the queue is closed.
func (r *Reader) Connect(source Source) *Queue {
	q := &Queue{reader: r, source: source, ready: make(chan struct{}, 1)}
	r.queue.Store(q)
	return q
}

// Close sends the waiting reads to the log. It does not wait for the round under way, which may be a slow read.
func (q *Queue) Close() {
	q.reader.queue.Store(nil)
	_, waiting := q.take(true)
	deliver(waiting, nil)
}

// Serve runs rounds until ctx ends.
func (q *Queue) Serve(ctx context.Context) {
	for {
		select {
		case <-q.ready:
		case <-ctx.Done():
			return
		}
		if decided := q.Begin(); decided != nil {
			pause.Until(ctx, decided, timeout)
		}
		q.End(ctx)
	}
}

// Begin makes a round of the waiting reads. End may follow at any time, but before
// the returned channel receives it will answer none. If that is nil, there is nothing to wait for.
func (q *Queue) Begin() (decided <-chan struct{}) {
	var runs []entry.Run
	if runs, q.asking = q.take(false); len(runs) == 0 {
		return nil
	}
	return q.source.begin(runs)
}

// End gives each read of the round its answer, or sends it to the log.
func (q *Queue) End(ctx context.Context) {
	if len(q.asking) > 0 {
		deliver(q.asking, q.source.end(ctx))
	}
	q.asking = nil
}

func (q *Queue) add(ops entry.Ops, answer chan<- session.Result) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return false
	}
	if q.runs, q.waiting = append(q.runs, entry.Run{Ops: ops}), append(q.waiting, answer); len(q.runs) == 1 {
		signal(q.ready)
	}
	return true
}

func (q *Queue) take(last bool) (runs []entry.Run, waiting []chan<- session.Result) {
	q.mu.Lock()
	defer q.mu.Unlock()
	runs, waiting = q.runs, q.waiting
	q.closed, q.runs, q.waiting = q.closed || last, make([]entry.Run, 0, len(runs)), make([]chan<- session.Result, 0, len(runs))
	return runs, waiting
}

func deliver(answers []chan<- session.Result, outcomes []entry.RunOutcome) {
	for i, answer := range answers {
		if len(outcomes) == len(answers) {
			answer <- session.Result{Done: outcomes[i].Done, Replies: outcomes[i].Replies, Tail: outcomes[i].Tail}
		} else {
			answer <- session.Result{}
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
