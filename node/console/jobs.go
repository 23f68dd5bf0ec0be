package console

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/queue"
	"raftlist/transport/web/api"
)

const (
	pageJobs = 20
	// A page that has more bytes of payloads is heavy. A stream's page ends there.
	heavyBytes = 1 << 20
	// A download looks so many places to either side for a job that has moved.
	nearbyJobs = 200
)

var jobStates = map[api.State]queue.JobState{
	api.ReadyJobs: queue.ReadyJobs, api.LeasedJobs: queue.LeasedJobs, api.DelayedJobs: queue.DelayedJobs, api.DeadJobs: queue.DeadJobs,
}

// Jobs implements web.Console.
func (c *Console) Jobs(ctx context.Context, place api.Place) (api.Jobs, error) {
	state, isQueue := jobStates[place.State]
	if !isQueue {
		return c.entries(ctx, place)
	}
	var page queue.JobPage
	err := c.look(ctx, func(v view) { page = v.queues.Jobs(place.Key, state, place.Offset, pageJobs, api.PreviewBytes) })
	jobs, bytes := api.Jobs{Jobs: []api.Job{}, More: place.Offset+len(page.Jobs) < page.Total}, 0
	for i, job := range page.Jobs {
		shown := api.Job{ID: idOf(job), Index: place.Offset + i, Deliveries: job.Deliveries, Payload: api.PayloadOf(job.Payload, job.Bytes)}
		switch {
		case state == queue.LeasedJobs || state == queue.DelayedJobs:
			shown.LeftMillis = &job.MillisLeft
		case job.AgeMillis > 0:
			shown.AgeMillis = &job.AgeMillis
		}
		if state == queue.DeadJobs && job.QueueKnown {
			shown.Queue = new(api.NameOf(keyspace.Key{DB: place.Key.DB, Name: job.Queue}))
		}
		jobs.Jobs, bytes = append(jobs.Jobs, shown), bytes+job.Bytes
	}
	jobs.Heavy = bytes > heavyBytes
	return jobs, err
}

// idOf tells a ready job, which has no handle, by its size and by the part of it that is shown.
func idOf(job queue.Job) string {
	return cmp.Or(job.Handle, fmt.Sprintf("%x-%x", job.Bytes, xxhash.Sum64(job.Payload[:min(len(job.Payload), api.PreviewBytes)])))
}

// Payload implements web.Console.
func (c *Console) Payload(ctx context.Context, place api.Place, id string) (content []byte, err error) {
	state, isQueue := jobStates[place.State]
	if !isQueue {
		return c.entryPayload(ctx, place.Key, id)
	}
	missing := api.ErrGone
	err = c.look(ctx, func(v view) {
		for _, reach := range []int{0, nearbyJobs} {
			from := max(place.Offset-reach, 0)
			near := v.queues.Jobs(place.Key, state, from, 2*reach+1, api.PreviewBytes).Jobs
			if at := slices.IndexFunc(near, func(job queue.Job) bool { return idOf(job) == id }); at >= 0 {
				content, missing = v.queues.Jobs(place.Key, state, from+at, 1, math.MaxInt).Jobs[0].Payload, nil
				return
			}
		}
	})
	return content, cmp.Or(err, missing)
}
