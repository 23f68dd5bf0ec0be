package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"raftlist/cmd/internal/localcluster"
)

const redisRoute = "redis"

// endpoint is a node under the name that the tables give it.
type endpoint struct {
	name, addr     string
	duplicatesRole bool // a second follower, whose throughput would tell nothing new
}

// route is one row of a table: the addresses that clients are dealt out to.
type route struct {
	name  string
	addrs []string

	tls     *tls.Config
	resp3   bool
	waitAOF bool // each pipeline ends by waiting until a replica of Redis has synced it too
}

// servers is what is measured: given addresses, or a cluster and a Redis of its own.
type servers struct {
	given []string

	dir      string
	cluster  *localcluster.Cluster
	binary   string
	redis    *redisServer
	cleanUps []func()
}

func (s *servers) start(ctx context.Context, setup setup, withRedis bool) error {
	dir, binary, remove, err := setup.prepare(ctx)
	if err != nil {
		return err
	}
	s.dir, s.binary, s.cleanUps = dir, binary, append(s.cleanUps, remove)
	if withRedis {
		if s.redis, err = s.startRedis(ctx, syncAlways); err != nil {
			return err
		}
	}
	if s.cluster, err = localcluster.Start(localcluster.Config{Binary: s.binary, Dir: dir, Nodes: 3}); err != nil {
		return err
	}
	s.cleanUps = append(s.cleanUps, s.cluster.Close)
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return s.cluster.WaitReady(ctx)
}

// withServers gives run a new cluster, and a durable Redis if asked, and then removes them.
func withServers(ctx context.Context, setup setup, withRedis bool, run func(*servers) error) error {
	s := &servers{}
	defer s.close()
	if err := s.start(ctx, setup, withRedis); err != nil {
		return err
	}
	return errors.Join(run(s), s.deaths())
}

// routes leads to the present leader, to a follower and to all nodes.
func (s *servers) routes(ctx context.Context) (leader, follower, spread route, err error) {
	nodes, err := s.nodes(ctx)
	if err != nil {
		return leader, follower, spread, err
	}
	routes := throughput{}.routes(nodes)
	return routes[0], routes[1], routes[2], nil
}

func (s *servers) close() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
}

// deaths tells how any node ended, since the logs are about to be removed.
func (s *servers) deaths() error {
	if s.cluster == nil {
		return nil
	}
	var deaths []error
	for _, node := range s.cluster.Nodes {
		if !node.Running() {
			deaths = append(deaths, localcluster.Exit{Node: node, Process: node.Process()})
		}
	}
	return errors.Join(deaths...)
}

// baseline is the route to Redis, if one was started.
func (s *servers) baseline() []route {
	if s.redis == nil {
		return nil
	}
	return []route{s.redis.route(redisRoute)}
}

// nodes lists the given addresses, or the cluster's nodes with the present leader first.
func (s *servers) nodes(ctx context.Context) ([]endpoint, error) {
	var nodes []endpoint
	if s.cluster == nil {
		for _, addr := range s.given {
			nodes = append(nodes, endpoint{name: addr, addr: addr})
		}
		return nodes, nil
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	leader, err := s.cluster.WaitLeader(ctx)
	if err != nil {
		return nil, err
	}
	followers := s.cluster.Except(leader)
	return []endpoint{
		{name: "leader", addr: leader.Addr},
		{name: "follower", addr: followers[0].Addr},
		{name: "follower2", addr: followers[1].Addr, duplicatesRole: true},
	}, nil
}

func (s *servers) String() string {
	if s.cluster == nil {
		return strings.Join(s.given, ", ")
	}
	text := "3 raftlist nodes"
	if s.redis != nil {
		text += " and Redis " + s.redis.version + " (appendfsync always)"
	}
	return fmt.Sprintf("%s in %s, sharing %d cores with this tool", text, filepath.Dir(s.dir), runtime.NumCPU())
}
