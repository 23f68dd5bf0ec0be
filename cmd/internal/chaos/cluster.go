package chaos

import (
	"context"
	"fmt"
	"slices"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/transport/pause"
)

const (
	clusterSize   = 3
	recoveryLimit = 30 * time.Second
	pollInterval  = 20 * time.Millisecond
	// Each so many bytes of data add a limit's own length to it.
	bytesPerLimit = 300e6
	// fastPollInterval is for a moment that passes quickly.
	fastPollInterval = 200 * time.Microsecond
)

type node = *localcluster.Node

// trackedCluster is a cluster that remembers all of its processes, and which of them were meant to end.
type trackedCluster struct {
	*faults.Cluster
	processes    []localcluster.Exit
	exitExpected map[*localcluster.Process]bool
	storedBytes  int      // of ballast and backlog
	backlog      *backlog // nil if there is none
	upgrade      *upgrade // nil unless the cluster starts on an old binary
}

func startTracked(binary, dir string, options faults.Options) (*trackedCluster, error) {
	cluster, err := faults.Start(localcluster.Config{Binary: binary, Dir: dir, Nodes: clusterSize}, options)
	if err != nil {
		return nil, err
	}
	s := &trackedCluster{Cluster: cluster, exitExpected: map[*localcluster.Process]bool{}}
	for _, n := range s.Nodes {
		s.remember(n)
	}
	return s, nil
}

func (s *trackedCluster) remember(n node) {
	s.processes = append(s.processes, localcluster.Exit{Node: n, Process: n.Process()})
}

func (s *trackedCluster) start(nodes ...node) error {
	for _, n := range nodes {
		if err := n.Start(); err != nil {
			return err
		}
		s.remember(n)
	}
	return nil
}

// startEmpty deletes a node's data and starts it.
func (s *trackedCluster) startEmpty(n node) error {
	if err := n.Wipe(); err != nil {
		return err
	}
	return s.start(n)
}

// transferSince finds a snapshot that was sent after the first so many.
func (s *trackedCluster) transferSince(earlier int, matches func(faults.Transfer) bool) (faults.Transfer, bool) {
	for _, transfer := range slices.Backward(s.Transfers()[earlier:]) {
		if matches(transfer) {
			return transfer, true
		}
	}
	return faults.Transfer{}, false
}

// expectExit excuses the end of the nodes' processes, unless it has come already.
func (s *trackedCluster) expectExit(nodes ...node) {
	for _, n := range nodes {
		if n.Running() {
			s.exitExpected[n.Process()] = true
		}
	}
}

// settle waits until every node is a voter and a write commits through each.
func (s *trackedCluster) settle(ctx context.Context) error {
	ctx, cancel := s.withLimit(ctx, recoveryLimit)
	defer cancel()
	// The order matters. A wiped node's old id counts as a voter until the node
	// is sent its first entry, and the last write commits the new id's promotion.
	for _, lags := range []func(localcluster.Status) bool{
		func(status localcluster.Status) bool { return status.AppliedIndex == 0 },
		func(status localcluster.Status) bool { return status.Voters != len(s.Nodes) },
	} {
		if err := s.WaitReady(ctx); err != nil {
			return err
		}
		var statuses []localcluster.Status
		err := poll(ctx, func() bool {
			statuses = s.Statuses(ctx)
			return !slices.ContainsFunc(statuses, lags)
		})
		if err != nil {
			lagging := slices.IndexFunc(statuses, lags)
			return fmt.Errorf("not every node is a voter: %s counts %d, and has applied %d entries; %w",
				s.Nodes[lagging].Name, statuses[lagging].Voters, statuses[lagging].AppliedIndex, err)
		}
	}
	return s.WaitReady(ctx)
}

func (s *trackedCluster) highestIndex(ctx context.Context) (applied uint64) {
	for _, status := range s.Statuses(ctx) {
		applied = max(applied, status.AppliedIndex)
	}
	return applied
}

// terms returns each node's term.
func (s *trackedCluster) terms(ctx context.Context) (terms []uint64) {
	ctx, cancel := s.withLimit(ctx, recoveryLimit)
	defer cancel()
	for _, n := range s.Nodes {
		status, _ := n.Status(ctx) // no node has the term 0
		terms = append(terms, status.Term)
	}
	return terms
}

// withLimit bounds a wait that takes longer on a larger state.
func (s *trackedCluster) withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	limit += time.Duration(float64(limit) * float64(s.storedBytes) / bytesPerLimit).Round(time.Second)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("gave up after %v", limit))
}

func poll(ctx context.Context, done func() bool) error { return pollEvery(ctx, pollInterval, done) }

func pollEvery(ctx context.Context, interval time.Duration, done func() bool) error {
	for !done() {
		if pause.For(ctx, interval); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func names(nodes []node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}
