package queue

import (
	"bytes"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// JobState is a part of a queue that can be listed.
type JobState uint8

// The states, and the order of each.
const (
	// ReadyJobs are listed from the left.
	ReadyJobs JobState = iota
	// LeasedJobs are listed oldest first.
	LeasedJobs
	// DelayedJobs are listed soonest first.
	DelayedJobs
	// DeadJobs are the whole dead-letter list, oldest first, with the letters of any queues that share it.
	DeadJobs
)

// Job is an element of a queue.
type Job struct {
	// Handle is a receipt, or what Q.CANCEL or Q.RETRY takes. A ready element has none.
	Handle string
	// Payload is the start of the element's Bytes.
	Payload []byte
	Bytes   int
	// MillisLeft is for a leased or delayed element, and AgeMillis for a ready or dead one.
	Deliveries, MillisLeft, AgeMillis int64
	// Queue is where a retry sends a dead letter.
	Queue      string
	QueueKnown bool
}

// JobPage is some of a Total of jobs.
type JobPage struct {
	Total int
	Jobs  []Job
}

const (
	// pageBytes ends a page early. jobCost counts for each job, beside its bytes.
	pageBytes = 4 << 20
	jobCost   = 64
)

// Jobs returns up to count jobs from an offset on, with their payloads cut. It returns fewer once it has read a few MiB.
func (v View) Jobs(key keyspace.Key, state JobState, offset, count, cutBytes int) (page JobPage) {
	switch offset, cutBytes = max(offset, 0), max(cutBytes, 0); state {
	case ReadyJobs:
		page, _ = v.listJobs(v.list(key), offset, count, cutBytes)
	case LeasedJobs:
		page = v.heldJobs(v.state(key), leased, offset, count, cutBytes)
	case DelayedJobs:
		page = v.heldJobs(v.state(key), delayed, offset, count, cutBytes)
	case DeadJobs:
		policy, _ := v.policies.resolve(key)
		dead := v.deadList(key, &policy)
		page, _ = dead.jobs(v, offset, count, cutBytes)
	}
	return page
}

func newJob(element []byte, cutBytes int, past history) Job {
	return Job{Payload: bytes.Clone(element[:min(len(element), cutBytes)]), Bytes: len(element), Deliveries: past.Deliveries()}
}

// listJobs takes nil for a missing list.
func (v View) listJobs(item *keyspace.Item, offset, count, cutBytes int) (page JobPage, readBytes int64) {
	if item == nil {
		return page, 0
	}
	page.Total = item.Len()
	for index, element := range list.Of(item).Walk(deque.Left, offset, count) {
		page.Jobs = append(page.Jobs, newJob(element, cutBytes, historyOf(list.Of(item).Tag(index))))
		if readBytes += jobCost + int64(len(element)); readBytes >= pageBytes {
			break
		}
	}
	for i, entered := range list.TimelineOf(item).Entered(offset, len(page.Jobs), v.unknownTime()) {
		page.Jobs[i].AgeMillis = max(v.now.Wall-entered, 0)
	}
	return page, readBytes
}

func (v View) heldJobs(q *queueState, state holdState, offset, count, cutBytes int) (page JobPage) {
	page.Total = q.Count(state)
	for i, copied := offset, 0; i < page.Total && len(page.Jobs) < count && copied < pageBytes; i++ {
		h := q.At(state, i)
		job := newJob(h.Element, cutBytes, h.History)
		job.Handle, job.MillisLeft = string(appendReceipt(nil, v.cluster, h.ID)), max(h.Due-v.now.Cluster, 0)
		page.Jobs, copied = append(page.Jobs, job), copied+jobCost+len(job.Payload)
	}
	return page
}
