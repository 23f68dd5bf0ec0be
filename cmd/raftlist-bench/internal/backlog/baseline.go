package backlog

import (
	"context"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// inMemoryBytes is well under the backlog at which a node starts to move jobs to its disk.
const inMemoryBytes = 16_000_000

// inMemory is the baseline: the same traffic with no backlog to speak of.
type inMemory struct {
	pushed       flow
	besidePushes traffic.Histogram
	drains       [takings]drained
}

// betweenBaselines measures half of the baseline before some work and half after it, since a machine's speed drifts.
// It takes a second cluster, because one that has a backlog keeps no long list in memory.
func (r *run) betweenBaselines(ctx context.Context, work func() error) (*inMemory, error) {
	baseline := new(inMemory)
	if err := r.measureInMemory(ctx, r.reference, baseline); err != nil {
		return nil, err
	}
	if err := work(); err != nil {
		return nil, err
	}
	return baseline, r.measureInMemory(ctx, r.reference, baseline)
}

func (r *run) measureInMemory(ctx context.Context, on *rig.Servers, m *inMemory) error {
	leader, err := on.Cluster.WaitLeader(ctx)
	if err != nil {
		return err
	}
	conn, err := respclient.Dial(ctx, leader.Addr)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	q, others := r.newQueues("memory"), newBystanders(leader.Addr, &m.besidePushes)
	err = rig.Meanwhile(ctx, others.run, func(context.Context) error {
		for start, round := time.Now(), taking(0); time.Since(start) < r.Duration/2 || round < takings; round++ {
			others.latencies.Store(&m.besidePushes)
			if err := m.pushed.add(func() (byteSize, error) { return q.push(conn, inMemoryBytes, false) }); err != nil {
				return err
			}
			how := round % takings
			if err := m.drains[how].take(conn, q, q.drainable(), how, others); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return q.deleteAll(conn)
}
