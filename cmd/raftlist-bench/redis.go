package main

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
	syncAlways = "--appendonly yes --appendfsync always"
	noDisk     = "--appendonly no"
)

type redisServer struct {
	addr, version string
	process       *localcluster.Process
}

func (r *redisServer) route(name string) route { return route{name: name, addrs: []string{r.addr}} }

func (s *servers) reservePort() (int, error) {
	ports, err := localcluster.ReservePorts(1)
	if err != nil {
		return 0, err
	}
	s.cleanUps = append(s.cleanUps, ports.Release)
	return ports.First, nil
}

func (s *servers) startRedis(ctx context.Context, durability string, flags ...string) (*redisServer, error) {
	port, err := s.reservePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.dir, "redis")
	if err != nil {
		return nil, err
	}
	flags = append(flags, "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--dir", dir,
		"--save", "", "--maxclients", "11000", "--repl-diskless-sync-delay", "0")
	redis := &redisServer{addr: localcluster.Loopback(port)}
	cmd := exec.Command("redis-server", append(flags, strings.Fields(durability)...)...)
	if redis.process, err = localcluster.StartProcess(cmd, filepath.Join(dir, "log")); err != nil {
		return nil, fmt.Errorf("start Redis: %w; install redis-server (speed can do without, with --no-redis)", err)
	}
	s.cleanUps = append(s.cleanUps, redis.process.Kill)
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	if err := redis.process.WaitServing(ctx, redis.addr); err != nil {
		return nil, fmt.Errorf("start Redis: %w", err)
	}
	info, err := respclient.Info(ctx, redis.addr, "server")
	redis.version = info["redis_version"]
	return redis, err
}

// startReplicatedRedis starts a master and two replicas, all syncing, and waits until both follow.
func (s *servers) startReplicatedRedis(ctx context.Context) (route, error) {
	master, err := s.startRedis(ctx, syncAlways)
	if err != nil {
		return route{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	host, port, _ := net.SplitHostPort(master.addr)
	for range 2 {
		replica, err := s.startRedis(ctx, syncAlways)
		if err != nil {
			return route{}, err
		}
		if _, err := respclient.Once(ctx, replica.addr, "REPLICAOF", host, port); err != nil {
			return route{}, err
		}
	}
	conn, err := respclient.Dial(ctx, master.addr)
	if err != nil {
		return route{}, err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.Do("SET", "raftlist-bench:ready", ""); err != nil {
		return route{}, err
	}
	if _, err := conn.Do("WAITAOF", "1", "2", "0"); err != nil {
		return route{}, fmt.Errorf("wait for Redis's replicas: %w", err)
	}
	return route{name: "replicated redis", addrs: []string{master.addr}, waitAOF: true}, nil
}

func receiveWaitAOF(conn *respclient.Conn) error {
	reply, err := conn.Receive()
	if err == nil && (len(reply.Items) != 2 || reply.Items[0].Int != 1 || reply.Items[1].Int < 1) {
		return wrongReply("WAITAOF", reply)
	}
	return err
}
