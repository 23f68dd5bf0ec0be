package backlog

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"raftlist/cmd/internal/respclient"
)

// One connection carries all jobs, so that their order is known exactly.
const (
	turnBytes     = 16_000    // for one queue before the next has its turn
	pipelineBytes = 1_000_000 // sent or asked for before the replies are read
)

// queues knows which jobs each queue holds.
type queues struct {
	dataType dataType
	pipeline pipeline
	held     []span
	created  bool
	// heldBytes may be read while jobs move.
	heldBytes atomic.Int64
	// The queues whose turn it is.
	nextPush, nextTake int
}

func (c *Command) newQueues(name string) *queues {
	q := &queues{dataType: list{}, pipeline: pipeline{jobBytes: int(c.Element)}}
	if c.Type == "stream" {
		q.dataType = stream{}
	}
	for i := range c.Queues {
		q.held = append(q.held, span{key: fmt.Sprint(name, ":", i), queue: i})
	}
	return q
}

func (s span) neverDrains() bool { return s.queue%10 == 9 }

// drainable is the bytes in the queues that have consumers.
func (q *queues) drainable() (size byteSize) {
	for _, held := range q.held {
		if !held.neverDrains() {
			size += byteSize(held.length()) * q.jobBytes()
		}
	}
	return size
}

func (q *queues) jobBytes() byteSize { return byteSize(q.pipeline.jobBytes) }

// jobsIn is how many jobs make up a size, and at least one.
func (q *queues) jobsIn(size byteSize) int64 { return max(1, int64(size/q.jobBytes())) }

// inTurns offers each queue some jobs in turn, until add has accepted jobs of that size in all. It returns their bytes.
func (q *queues) inTurns(conn *respclient.Conn, size byteSize, next *int, add func(held *span, most int64) int64) (byteSize, error) {
	total := q.jobsIn(size)
	for done := int64(0); done < total; {
		for end := min(total, done+q.jobsIn(pipelineBytes)); done < end; *next = (*next + 1) % len(q.held) {
			done += add(&q.held[*next], min(total-done, q.jobsIn(turnBytes)))
		}
		if err := q.pipeline.exchange(conn); err != nil {
			return 0, err
		}
		q.recount()
	}
	return byteSize(total) * q.jobBytes(), nil
}

func (q *queues) recount() {
	var jobs int64
	for _, held := range q.held {
		jobs += held.length()
	}
	q.heldBytes.Store(jobs * int64(q.jobBytes()))
}

// push adds jobs to all queues, or only to those that drain.
func (q *queues) push(conn *respclient.Conn, size byteSize, toAll bool) (byteSize, error) {
	if !q.created {
		if err := q.each(conn, func(held *span) { q.dataType.create(&q.pipeline, held.key) }); err != nil {
			return 0, err
		}
		q.created = true
	}
	return q.inTurns(conn, size, &q.nextPush, func(held *span, jobs int64) int64 {
		if held.neverDrains() && !toAll {
			return 0
		}
		added := span{held.key, held.queue, held.end, held.end + jobs}
		held.end = added.end
		q.dataType.push(&q.pipeline, added, *held)
		return jobs
	})
}

// taking is how many jobs a consumer asks for at once.
type taking int

const (
	// oneByOne is what the workers of job frameworks do.
	oneByOne taking = iota
	inBulk
	takings
)

func (t taking) String() string {
	if t == oneByOne {
		return "one job a command"
	}
	return fmt.Sprintf("%s a command", byteSize(turnBytes))
}

// take removes jobs and checks them. The size must be drainable.
func (q *queues) take(conn *respclient.Conn, size byteSize, how taking) (byteSize, error) {
	return q.inTurns(conn, size, &q.nextTake, func(held *span, jobs int64) int64 {
		if jobs = min(jobs, held.length()); jobs == 0 || held.neverDrains() {
			return 0
		}
		each := jobs
		if how == oneByOne {
			each = 1
		}
		for end := held.first + jobs; held.first < end; held.first += each {
			q.dataType.take(&q.pipeline, span{held.key, held.queue, held.first, held.first + each})
		}
		return jobs
	})
}

// each sends what add gives for each queue, in pipelines that no socket's buffer is too small for.
func (q *queues) each(conn *respclient.Conn, add func(held *span)) error {
	defer q.recount()
	for some := range slices.Chunk(q.held, 1000) {
		for i := range some {
			add(&some[i])
		}
		if err := q.pipeline.exchange(conn); err != nil {
			return err
		}
	}
	return nil
}

// checkLengths makes a connection of its own, since it follows a restart.
func (q *queues) checkLengths(ctx context.Context, addr string) error {
	conn, err := respclient.Dial(ctx, addr)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return q.each(conn, func(held *span) { q.dataType.count(&q.pipeline, *held) })
}

// deleteAll leaves the queues as they were before the first push.
func (q *queues) deleteAll(conn *respclient.Conn) error {
	q.created, q.nextPush, q.nextTake = false, 0, 0
	return q.each(conn, func(held *span) {
		// An empty list is no key, so the reply may be 0 or 1.
		q.pipeline.add(func(*respclient.Reply) error { return nil }, span{}, "DEL", held.key)
		held.first, held.end = 0, 0
	})
}

func (q *queues) keepLast(conn *respclient.Conn) error {
	return q.each(conn, func(held *span) {
		if held.length() > 0 {
			q.dataType.keepLast(&q.pipeline, *held)
			held.first = held.end - 1
		}
	})
}
