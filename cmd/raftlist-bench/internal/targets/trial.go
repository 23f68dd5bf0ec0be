package targets

import (
	"context"
	"fmt"
	"strings"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/raftlist-bench/internal/jetstream"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// trial is the measurement of one target.
type trial struct {
	*Command
	target   target
	ours     *rig.Servers   // also owns the servers that are not raftlist
	clusters []*rig.Servers // ours, and then any baseline
}

// role is a node of a cluster.
type role int

const (
	leader role = iota
	follower
	otherFollower
)

// The names of the routes, by which the figures are printed.
const oursName, baselineName, natsName = "raftlist", "baseline", "NATS"

// routes leads through the nodes of these roles in each cluster.
func (t *trial) routes(ctx context.Context, roles ...role) ([]rig.Route, error) {
	var routes []rig.Route
	for i, s := range t.clusters {
		leading, err := s.Leader(ctx)
		if err != nil {
			return nil, err
		}
		nodes, route := append([]*localcluster.Node{leading}, s.Cluster.Except(leading)...), rig.Route{Name: []string{oursName, baselineName}[i]}
		for _, role := range roles {
			route.Addrs = append(route.Addrs, nodes[role].Addr)
		}
		routes = append(routes, route)
	}
	return routes, nil
}

// leadersAndRedis starts a Redis, whose route is the last.
func (t *trial) leadersAndRedis(ctx context.Context, durability string) ([]rig.Route, error) {
	redis, err := t.ours.StartRedis(ctx, durability)
	if err != nil {
		return nil, err
	}
	routes, err := t.routes(ctx, leader)
	return append(routes, redis.Route("Redis "+redis.Version)), err
}

// natsTurn is empty without --nats.
func (t *trial) natsTurn(ctx context.Context, drive jetstream.Driver, through role, load traffic.Load) ([]traffic.Turn, error) {
	if t.NATS == "" {
		return nil, nil
	}
	cluster, err := jetstream.Start(ctx, t.ours, t.NATS)
	if err != nil {
		return nil, err
	}
	return traffic.Through(cluster.Push(drive, through == leader), load, rig.Route{Name: natsName}), nil
}

func (t *trial) load() traffic.Load { return traffic.StandardLoad(t.Pace.Duration) }

func (t *trial) rounds(ctx context.Context, turns []traffic.Turn) ([]traffic.Series, error) {
	return traffic.Rounds(ctx, t.Pace.Rounds, turns, t.clusters...)
}

func (t *trial) print(value float64, format string, details []string) {
	fmt.Println(report.Row{Name: t.target.work, Value: value, Format: format, Bars: t.target.bars, How: strings.Join(details, "; ")})
}
