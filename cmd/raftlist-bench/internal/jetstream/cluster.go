// Package jetstream runs NATS JetStream as durably as raftlist, to compare with: three replicas, each syncing every write.
package jetstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

const (
	stream       = "jobs"
	streamConfig = `{"name":"jobs","subjects":["jobs"],"retention":"workqueue","storage":"file","num_replicas":3}`
	serverConfig = `server_name: %q
listen: %[1]q
jetstream { store_dir: %q, sync_interval: always }
cluster { name: bench, listen: %q, advertise: %q, routes: [%s] }
`
)

// Cluster is three servers with one stream. A server's name is its address.
type Cluster struct {
	addrs []string
}

// Start runs the servers under the conditions of s, until s is closed.
func Start(ctx context.Context, s *rig.Servers, binary string) (*Cluster, error) {
	c := &Cluster{}
	var listens, advertised []string
	for range 3 {
		port, err := s.ReservePort()
		if err != nil {
			return nil, err
		}
		listen := localcluster.Loopback(port + localcluster.PeerPortOffset)
		distant, err := s.Distant(listen)
		if err != nil {
			return nil, err
		}
		c.addrs, listens, advertised = append(c.addrs, localcluster.Loopback(port)), append(listens, listen), append(advertised, distant)
	}
	var last *localcluster.Process
	for i, addr := range c.addrs {
		dir := filepath.Join(s.Dir, fmt.Sprint("nats", i))
		routes := fmt.Sprintf(`"nats://%s", "nats://%s"`, advertised[(i+1)%3], advertised[(i+2)%3])
		err := os.WriteFile(dir+".conf", fmt.Appendf(nil, serverConfig, addr, dir, listens[i], advertised[i], routes), 0o600)
		if err == nil {
			last, err = s.StartProgram(exec.Command(binary, "--config", dir+".conf"), dir+".log")
		}
		if err != nil {
			return nil, fmt.Errorf("start NATS: %w", err)
		}
	}
	if err := c.createStream(ctx); err != nil {
		return nil, fmt.Errorf("start NATS: %w; a log ends: %s", err, last.LastLine())
	}
	return c, nil
}

type streamInfo struct {
	State   struct{ Messages int64 }
	Cluster struct {
		Leader   string
		Replicas []struct{ Current bool }
	}
}

// createStream asks again and again, since servers that have no leader yet do not answer.
func (c *Cluster) createStream(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, rig.ReplyTimeout)
	defer cancel()
	ended := rig.Poll(ctx, func() bool {
		var info streamInfo
		if err = call(ctx, c.addrs[0], "STREAM.CREATE."+stream, streamConfig, time.Second/2, &info); err == nil {
			err = call(ctx, c.addrs[0], "STREAM.INFO."+stream, "", time.Second/2, &info)
		}
		replicas := info.Cluster.Replicas
		return err == nil && len(replicas) == 2 && replicas[0].Current && replicas[1].Current
	})
	return errors.Join(ended, err)
}

func (c *Cluster) info(ctx context.Context) (info streamInfo, err error) {
	err = call(ctx, c.addrs[0], "STREAM.INFO."+stream, "", rig.ReplyTimeout, &info)
	return info, err
}

// Driver is traffic.FlatOut or traffic.Paced.
type Driver func(context.Context, []traffic.Client, time.Duration) (traffic.Sample, error)

// Push times acknowledged publishes through the stream's leader, or else through a follower.
func (c *Cluster) Push(drive Driver, throughLeader bool) traffic.MeasureFunc {
	return func(ctx context.Context, _ rig.Route, load traffic.Load) (traffic.Sample, error) {
		before, err := c.info(ctx)
		if err != nil {
			return traffic.Sample{}, err
		}
		leader := slices.Index(c.addrs, before.Cluster.Leader)
		if leader < 0 {
			return traffic.Sample{}, errors.New("the stream has no leader")
		}
		addr := c.addrs[leader]
		if !throughLeader {
			addr = c.addrs[(leader+1)%len(c.addrs)]
		}
		var (
			clients      []traffic.Client
			acknowledged atomic.Int64
		)
		for range load.Clients {
			conn, err := dial(ctx, addr)
			if err != nil {
				return traffic.Sample{}, err
			}
			defer func() { _ = conn.Close() }()
			clients = append(clients, publisher(conn, load, &acknowledged))
		}
		sample, err := drive(ctx, clients, load.Duration)
		if err != nil {
			return sample, err
		}
		return sample, c.checkAndPurge(ctx, before.Cluster.Leader, acknowledged.Load())
	}
}

func publisher(c *conn, load traffic.Load, acknowledged *atomic.Int64) traffic.Client {
	pipeline := bytes.Repeat(c.encode(stream, strings.Repeat("x", load.Size)), load.Pipeline)
	return func() (int, error) {
		err := c.send(pipeline, rig.ReplyTimeout)
		for i := 0; err == nil && i < load.Pipeline; i++ {
			_, err = c.receive()
		}
		acknowledged.Add(int64(load.Pipeline))
		return load.Pipeline, err
	}
}

func (c *Cluster) checkAndPurge(ctx context.Context, leader string, acknowledged int64) error {
	after, err := c.info(ctx)
	switch {
	case err != nil:
		return err
	case after.Cluster.Leader != leader:
		return errors.New("the stream's leader changed, so the figures would mix roles")
	case after.State.Messages != acknowledged:
		return fmt.Errorf("the stream holds %d messages, but %d were acknowledged", after.State.Messages, acknowledged)
	}
	return call(ctx, leader, "STREAM.PURGE."+stream, "", rig.ReplyTimeout, &struct{}{})
}
