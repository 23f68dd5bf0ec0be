package rig

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// Redis's settings for durability.
const (
	SyncAlways = "--appendonly yes --appendfsync always"
	NoDisk     = "--appendonly no"
)

// Redis is a running redis-server.
type Redis struct {
	Addr, Version string
	Process       *localcluster.Process
}

// Route leads to this server.
func (r *Redis) Route(name string) Route { return Route{Name: name, Addrs: []string{r.Addr}} }

// ReservePort claims the ports of one node until Close, and returns the first.
func (s *Servers) ReservePort() (int, error) {
	ports, err := localcluster.ReservePorts(1)
	if err != nil {
		return 0, err
	}
	s.cleanUps = append(s.cleanUps, ports.Release)
	return ports.First, nil
}

// StartRedis runs redis-server from PATH until Close.
func (s *Servers) StartRedis(ctx context.Context, durability string, flags ...string) (*Redis, error) {
	port, err := s.ReservePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.Dir, "redis")
	if err != nil {
		return nil, err
	}
	flags = append(flags, "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--dir", dir,
		"--save", "", "--maxclients", "11000", "--repl-diskless-sync-delay", "0")
	redis := &Redis{Addr: localcluster.Loopback(port)}
	cmd := exec.Command("redis-server", append(flags, strings.Fields(durability)...)...)
	if redis.Process, err = s.StartProgram(cmd, filepath.Join(dir, "log")); err != nil {
		return nil, fmt.Errorf("start Redis: %w; install redis-server (speed can do without, with --no-redis)", err)
	}
	ctx, cancel := context.WithTimeout(ctx, ReplyTimeout)
	defer cancel()
	if err := redis.Process.WaitServing(ctx, redis.Addr); err != nil {
		return nil, fmt.Errorf("start Redis: %w", err)
	}
	info, err := respclient.Info(ctx, redis.Addr, "server")
	redis.Version = info["redis_version"]
	return redis, err
}

// StartReplicatedRedis starts a master and two replicas, all syncing, and waits until both follow.
func (s *Servers) StartReplicatedRedis(ctx context.Context) (Route, error) {
	master, err := s.StartRedis(ctx, SyncAlways)
	if err != nil {
		return Route{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, ReplyTimeout)
	defer cancel()
	host, port, _ := net.SplitHostPort(master.Addr)
	for range 2 {
		replica, err := s.StartRedis(ctx, SyncAlways)
		if err != nil {
			return Route{}, err
		}
		if _, err := respclient.Once(ctx, replica.Addr, "REPLICAOF", host, port); err != nil {
			return Route{}, err
		}
	}
	conn, err := respclient.Dial(ctx, master.Addr)
	if err != nil {
		return Route{}, err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.Do("SET", "raftlist-bench:ready", ""); err != nil {
		return Route{}, err
	}
	if _, err := conn.Do("WAITAOF", "1", "2", "0"); err != nil {
		return Route{}, fmt.Errorf("wait for Redis's replicas: %w", err)
	}
	return Route{Name: "replicated redis", Addrs: []string{master.Addr}, WaitAOF: true}, nil
}
