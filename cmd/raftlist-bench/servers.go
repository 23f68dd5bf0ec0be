package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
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
}

// servers is what is measured: given addresses, or a cluster and a Redis of its own.
type servers struct {
	given []string

	dir          string
	cluster      *localcluster.Cluster
	redisAddr    string
	redisVersion string
	cleanUps     []func()
}

func (s *servers) start(ctx context.Context, site site, withRedis bool) error {
	dir, remove, err := localcluster.TempDir(site.Dir, "raftlist-bench-")
	if err != nil {
		return err
	}
	s.dir, s.cleanUps = dir, append(s.cleanUps, remove)
	if withRedis {
		if err := s.startRedis(ctx); err != nil {
			return fmt.Errorf("start Redis: %w; install redis-server, or measure without it with --no-redis", err)
		}
	}
	binary, err := localcluster.Locate(ctx, site.Binary, dir)
	if err != nil {
		return err
	}
	if s.cluster, err = localcluster.Start(localcluster.Config{Binary: binary, Dir: dir, Nodes: 3}); err != nil {
		return err
	}
	s.cleanUps = append(s.cleanUps, s.cluster.Close)
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return s.cluster.WaitReady(ctx)
}

func (s *servers) startRedis(ctx context.Context) error {
	ports, err := localcluster.ReservePorts(1)
	if err != nil {
		return err
	}
	s.cleanUps = append(s.cleanUps, ports.Release)
	redis, err := localcluster.StartProcess(exec.Command("redis-server",
		"--bind", "127.0.0.1", "--port", strconv.Itoa(ports.First), "--dir", s.dir,
		"--save", "", "--appendonly", "yes", "--appendfsync", "always",
	), filepath.Join(s.dir, "redis.log"))
	if err != nil {
		return err
	}
	s.cleanUps = append(s.cleanUps, redis.Kill)
	s.redisAddr = localcluster.Loopback(ports.First)
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	if err := redis.WaitServing(ctx, s.redisAddr); err != nil {
		return err
	}
	info, err := respclient.Info(ctx, s.redisAddr, "server")
	s.redisVersion = info["redis_version"]
	return err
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
	if s.redisAddr == "" {
		return nil
	}
	return []route{{name: redisRoute, addrs: []string{s.redisAddr}}}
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
	if s.redisAddr != "" {
		text += " and Redis " + s.redisVersion + " (appendfsync always)"
	}
	return fmt.Sprintf("%s in %s, sharing %d cores with this tool", text, filepath.Dir(s.dir), runtime.NumCPU())
}
