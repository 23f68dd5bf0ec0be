// Package rig starts the servers that a benchmark measures, and reads what they use.
package rig

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"raftlist/cmd/internal/localcluster"
)

// RedisRoute names the route that a Table compares the others with.
const RedisRoute = "redis"

// Endpoint is a node under the name that the tables give it.
type Endpoint struct {
	Name, Addr     string
	duplicatesRole bool // a second follower, whose throughput would tell nothing new
}

// Route is one row of a table: the addresses that clients are dealt out to.
type Route struct {
	Name  string
	Addrs []string

	TLS     *tls.Config
	RESP3   bool
	WaitAOF bool // each pipeline ends by waiting until a replica of Redis has synced it too
}

// Servers is what is measured: given addresses, or a cluster and a Redis of its own.
type Servers struct {
	Given []string

	Dir        string
	Cluster    *localcluster.Cluster
	Binary     string
	Redis      *Redis
	Conditions Conditions
	cleanUps   []func()
}

// Start starts a cluster, and a durable Redis if asked. Close is needed even if it fails.
func (s *Servers) Start(ctx context.Context, setup Setup, withRedis bool) error {
	dir, binary, remove, err := setup.Prepare(ctx)
	if err != nil {
		return err
	}
	s.Dir, s.Binary, s.cleanUps = dir, binary, append(s.cleanUps, remove)
	s.Conditions = setup.Conditions
	if withRedis {
		if s.Redis, err = s.StartRedis(ctx, SyncAlways); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, ReplyTimeout)
	defer cancel()
	config := localcluster.Config{Dir: dir, Nodes: 3}
	if s.Conditions.OneNode {
		config.Nodes = 1
	}
	return s.StartCluster(ctx, config)
}

// StartCluster makes a new cluster the one that is measured, and waits until it serves.
func (s *Servers) StartCluster(ctx context.Context, config localcluster.Config) error {
	config.Binary = s.Binary
	// Relays cost time even when they add no distance, so the nodes get them only if they must.
	if s.Conditions.Distance > 0 {
		config.Advertise = func(node *localcluster.Node) (string, error) { return s.Distant(node.PeerListen) }
	}
	slow, err := s.slowDisk()
	if err != nil {
		return err
	}
	config.Wrap = func(_ *localcluster.Node, cmd *exec.Cmd) { slow(cmd) }
	if s.Cluster, err = localcluster.Start(config); err != nil {
		return err
	}
	s.cleanUps = append(s.cleanUps, s.Cluster.Close)
	return s.Cluster.WaitReady(ctx)
}

// WithServers gives run a new cluster, and a durable Redis if asked, and then removes them.
func WithServers(ctx context.Context, setup Setup, withRedis bool, run func(*Servers) error) error {
	s := &Servers{}
	defer s.Close()
	if err := s.Start(ctx, setup, withRedis); err != nil {
		return err
	}
	return errors.Join(run(s), s.Deaths())
}

// Routes leads to the present leader, to a follower and to all nodes.
func (s *Servers) Routes(ctx context.Context) (leader, follower, spread Route, err error) {
	nodes, err := s.Nodes(ctx)
	if err != nil {
		return leader, follower, spread, err
	}
	routes := RoutesTo(nodes)
	return routes[0], routes[1], routes[2], nil
}

// Close ends the servers and deletes their data.
func (s *Servers) Close() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
}

// Deaths tells how any node ended, since the logs are about to be removed.
func (s *Servers) Deaths() error {
	if s.Cluster == nil {
		return nil
	}
	var deaths []error
	for _, node := range s.Cluster.Nodes {
		if !node.Running() {
			deaths = append(deaths, localcluster.Exit{Node: node, Process: node.Process()})
		}
	}
	return errors.Join(deaths...)
}

// Baseline is the route to Redis, if one was started.
func (s *Servers) Baseline() []Route {
	if s.Redis == nil {
		return nil
	}
	return []Route{s.Redis.Route(RedisRoute)}
}

// Leader waits until the cluster has one.
func (s *Servers) Leader(ctx context.Context) (*localcluster.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, ReplyTimeout)
	defer cancel()
	return s.Cluster.WaitLeader(ctx)
}

// Nodes lists the given addresses, or the cluster's nodes with the present leader first.
func (s *Servers) Nodes(ctx context.Context) ([]Endpoint, error) {
	var nodes []Endpoint
	if s.Cluster == nil {
		for _, addr := range s.Given {
			nodes = append(nodes, Endpoint{Name: addr, Addr: addr})
		}
		return nodes, nil
	}
	leader, err := s.Leader(ctx)
	if err != nil {
		return nil, err
	}
	followers := s.Cluster.Except(leader)
	return []Endpoint{
		{Name: "leader", Addr: leader.Addr},
		{Name: "follower", Addr: followers[0].Addr},
		{Name: "follower2", Addr: followers[1].Addr, duplicatesRole: true},
	}, nil
}

func (s *Servers) String() string {
	if s.Cluster == nil {
		return strings.Join(s.Given, ", ")
	}
	text := "3 raftlist nodes"
	if s.Redis != nil {
		text += " and Redis " + s.Redis.Version + " (appendfsync always)"
	}
	return fmt.Sprintf("%s in %s, sharing %d cores with this tool", text, filepath.Dir(s.Dir), runtime.NumCPU())
}

// NewestTerm waits for every running node, however busy: one that is left out could hide an election.
func NewestTerm(ctx context.Context, cluster *localcluster.Cluster) (newest uint64) {
	ctx, cancel := context.WithTimeout(ctx, ReplyTimeout)
	defer cancel()
	for _, node := range cluster.Nodes {
		if status, err := node.Status(ctx); err == nil {
			newest = max(newest, status.Term)
		}
	}
	return newest
}

// RoutesTo gives the leader, one follower and all nodes together, or each given address and all together.
func RoutesTo(nodes []Endpoint) []Route {
	var routes []Route
	spread := Route{Name: "spread"}
	for _, node := range nodes {
		if !node.duplicatesRole {
			routes = append(routes, Route{Name: node.Name, Addrs: []string{node.Addr}})
		}
		spread.Addrs = append(spread.Addrs, node.Addr)
	}
	if len(nodes) > 1 {
		routes = append(routes, spread)
	}
	return routes
}
