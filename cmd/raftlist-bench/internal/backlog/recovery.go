package backlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// bringBack times stopped nodes until each has itself applied what the leader had, votes and serves.
func (r *run) bringBack(ctx context.Context, nodes []*localcluster.Node, stop func(*localcluster.Node) error) (seconds float64, err error) {
	before, err := r.leader.Status(ctx)
	for _, node := range nodes {
		err = errors.Join(err, stop(node))
	}
	if err != nil {
		return 0, err
	}
	return timed(func() (err error) {
		for _, node := range nodes {
			err = errors.Join(err, node.Start())
		}
		for i := 0; err == nil && i < len(nodes); i++ {
			err = errors.Join(nodes[i].WaitReady(ctx), rig.Poll(ctx, func() bool {
				return r.servers.Deaths() != nil || !slices.ContainsFunc([]*localcluster.Node{nodes[i], r.leader}, func(node *localcluster.Node) bool {
					now, _ := node.Status(ctx) // One that does not answer is not back.
					return now.AppliedIndex < before.AppliedIndex || now.Voters != before.Voters
				})
			}), r.servers.Deaths())
		}
		return err
	})
}

func (r *run) restart(ctx context.Context) error {
	seconds, err := r.bringBack(ctx, r.servers.Cluster.Nodes, func(node *localcluster.Node) error { node.Kill(); return nil })
	if err != nil {
		return err
	}
	r.print("restart of all nodes after kill -9", seconds, "%.2f s", report.AtMost(5, 1), "until each has applied everything and takes a write")
	return r.jobs.checkLengths(ctx, r.leader.Addr)
}

func (r *run) catchUp(ctx context.Context) error {
	followers := r.servers.Cluster.Except(r.leader)
	if len(followers) == 0 {
		return errors.New("the restored node has no follower; put catch-up before restore")
	}
	var (
		moved   flow
		seconds float64
	)
	err := rig.Meanwhile(ctx, func(ctx context.Context) (err error) {
		moved, err = r.turnOver(ctx, 100*time.Millisecond)
		return err
	}, func(ctx context.Context) (err error) {
		seconds, err = r.bringBack(ctx, followers[:1], (*localcluster.Node).Wipe)
		return err
	})
	if err != nil {
		return err
	}
	r.print("catch-up of a wiped node", seconds, "%.1f s", report.Bars{}, "until it votes, while %.0f MB/s are pushed and taken", moved.rateMB())
	return nil
}

// subcommand times one run of raftlist.
func (r *run) subcommand(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, r.servers.Binary, args...)
	cmd.Env = localcluster.CleanEnv()
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	seconds := time.Since(start).Seconds()
	r.print(args[0], seconds, "%.1f s", report.Bars{}, "raftlist %s, at %.0f MB/s", args[0], flow{r.Size, seconds}.rateMB())
	return nil
}

// savedBackup is a backup and the jobs in it.
type savedBackup struct {
	path string
	held []span
}

func (r *run) backup(ctx context.Context) error {
	r.saved = savedBackup{filepath.Join(r.servers.Dir, "backup"), slices.Clone(r.jobs.held)}
	return r.subcommand(ctx, "backup", r.saved.path, "--addr", r.leader.Addr)
}

// restore replaces the cluster with one restored node, which spares the next phase a fill.
func (r *run) restore(ctx context.Context) error {
	for _, node := range r.servers.Cluster.Nodes {
		if err := node.Wipe(); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp(r.servers.Dir, "restored")
	if err != nil {
		return err
	}
	if err := r.subcommand(ctx, "restore", r.saved.path, "--data", filepath.Join(dir, "node1")); err != nil {
		return err
	}
	if err := os.Remove(r.saved.path); err != nil {
		return err
	}
	seconds, err := timed(func() error { return r.servers.StartCluster(ctx, localcluster.Config{Dir: dir, Nodes: 1}) })
	if err != nil {
		return err
	}
	r.print("first start", seconds, "%.1f s", report.Bars{}, "until it takes a write")
	r.jobs.held, r.jobs.created, r.full = r.saved.held, true, true
	return r.jobs.checkLengths(ctx, r.servers.Cluster.Nodes[0].Addr)
}

func (r *run) importAll(ctx context.Context) error {
	redis, err := r.servers.StartRedis(ctx, rig.NoDisk)
	if err != nil {
		return err
	}
	defer redis.Process.Kill()
	source, err := respclient.Dial(ctx, redis.Addr)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if err := r.jobs.deleteAll(r.conn); err != nil {
		return err
	}
	if _, err := r.jobs.push(source, r.Size, true); err != nil {
		return err
	}
	if err := r.subcommand(ctx, "import", "--from", redis.Addr, "--addr", r.leader.Addr); err != nil {
		return err
	}
	r.full = true
	return r.jobs.checkLengths(ctx, r.leader.Addr)
}
