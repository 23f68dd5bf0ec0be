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
func (r *run) betweenBaselines(ctx context.Context, work func() error) (*inMemory, error) {
	baseline := new(inMemory)
	// A cluster that has a backlog keeps no long list in memory, so this takes a second one.
	setup := rig.Setup{Binary: r.servers.Binary, Dir: r.Setup.Dir, Conditions: rig.Conditions{OneNode: len(r.servers.Cluster.Nodes) == 1}}
	return baseline, rig.WithServers(ctx, setup, false, func(reference *rig.Servers) error {
		if err := r.warmUp(ctx, reference); err != nil {
			return err
		}
		if err := r.measureInMemory(ctx, reference, baseline); err != nil {
			return err
		}
		if err := work(); err != nil {
			return err
		}
		return r.measureInMemory(ctx, reference, baseline)
	})
}

// warmUp is for a cluster that has just started. Its first traffic is slow, and would flatter what is compared with it.
func (r *run) warmUp(ctx context.Context, servers *rig.Servers) error {
	return r.measureInMemory(ctx, servers, new(inMemory))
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
