//go:build external

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const (
	catchUpKeys     = 1_000_000
	catchUpJobBytes = 16 << 10
	// catchUpBytes is the most that writers may add until the node votes. A time would measure the machine instead.
	catchUpBytes = 1 << 30
	catchUpPoll  = 100 * time.Millisecond
)

// dialForLong is for work that takes longer than patience.
func dialForLong(t *testing.T, addr string) *respclient.Conn {
	conn := dial(t, addr)
	must(t, conn.SetDeadline(time.Now().Add(10*time.Minute)))
	return conn
}

func fillSmallKeys(t *testing.T, node *localcluster.Node) {
	conn := dialForLong(t, node.Addr)
	for key := 0; key < catchUpKeys; {
		command := []string{"MSET"}
		for end := key + 20_000; key < end; key++ {
			command = append(command, "key:"+strconv.Itoa(key), "value")
		}
		expect(t, conn, "OK", command...)
	}
}

// flowJobs pushes and pops jobs as fast as the nodes take them, until stop is called. It counts their bytes.
func flowJobs(t *testing.T, nodes ...*localcluster.Node) (bytes *atomic.Int64, stop func() error) {
	const clients, depth = 64, 8
	bytes = new(atomic.Int64)
	ctx, cancel := context.WithCancel(t.Context())
	var writers errgroup.Group
	for client := range clients {
		conn, queue := dialForLong(t, nodes[client%len(nodes)].Addr), fmt.Sprint("jobs:", client)
		var pipeline []byte
		for range depth {
			pipeline = respclient.AppendCommand(pipeline, "RPUSH", queue, strings.Repeat("j", catchUpJobBytes))
		}
		pipeline = respclient.AppendCommand(pipeline, "LTRIM", queue, strconv.Itoa(depth), "-1")
		writers.Go(func() error {
			for ctx.Err() == nil {
				_, err := conn.Write(pipeline)
				for i := 0; i <= depth && err == nil; i++ {
					_, err = conn.Receive()
				}
				if err != nil {
					return fmt.Errorf("a writer got %w", err)
				}
				bytes.Add(depth * catchUpJobBytes)
			}
			return nil
		})
	}
	return bytes, func() error { cancel(); return writers.Wait() }
}

// fileBytes adds up the files of a node's data directory that match a pattern.
func fileBytes(node *localcluster.Node, pattern string) (bytes int64) {
	files, _ := filepath.Glob(filepath.Join(node.DataDir, pattern))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil { // Files come and go.
			bytes += info.Size()
		}
	}
	return bytes
}

func timesLogged(node *localcluster.Node, text string) int {
	return strings.Count(node.Process().Output(), text)
}

func TestAReplacedNodeComesToVoteUnderFullLoad(t *testing.T) {
	cluster := startCluster(t, 3)
	fillSmallKeys(t, cluster.Nodes[0])
	replaceUnderFullLoad(t, cluster, func(*localcluster.Node) {})
}

// The node runs a fifth of the time, so it can gain on the writers only if they wait.
func TestWritersWaitForAReplacedNodeThatIsSlowerThanThey(t *testing.T) {
	leader := replaceUnderFullLoad(t, startCluster(t, 3), func(replaced *localcluster.Node) {
		must(t, replaced.Freeze())
		time.Sleep(4 * catchUpPoll)
		must(t, replaced.Thaw())
	})
	if timesLogged(leader, "slowing writers") == 0 {
		t.Error("the leader does not say that it slowed writers")
	}
}

// replaceUnderFullLoad wipes a follower, and calls hinder again and again until it votes. It returns the leader.
func replaceUnderFullLoad(t *testing.T, cluster *localcluster.Cluster, hinder func(*localcluster.Node)) *localcluster.Node {
	leader, followers := roles(t, cluster)
	replaced := followers[0]
	snapshots := timesLogged(leader, "took a snapshot")
	written, stop := flowJobs(t, leader, followers[1])
	var peakLog int64
	watch := func(limit time.Duration, done func() bool) (took time.Duration, mibPerSecond float64) {
		began, before := time.Now(), written.Load()
		for ; !done() && time.Since(began) < limit; time.Sleep(catchUpPoll) {
			peakLog = max(peakLog, fileBytes(leader, "log/*"))
		}
		took = time.Since(began)
		return took.Round(100 * time.Millisecond), float64(written.Load()-before) / (1 << 20) / took.Seconds()
	}
	// The hardest moment is when the snapshot that the node will be sent is about to be replaced.
	_, rate := watch(2*time.Minute, func() bool {
		taken := timesLogged(leader, "took a snapshot") - snapshots
		kept, next := fileBytes(leader, "snapshots/*[0-9]/state.bin"), fileBytes(leader, "snapshots/*.tmp/state.bin")
		return taken > 2 || taken > 0 && next > kept*3/4
	})
	t.Logf("healthy: writers at %.0f MiB/s, the leader's log at most %d MiB", rate, peakLog>>20)
	if timesLogged(leader, "slowing writers") > 0 {
		t.Error("a healthy cluster was slowed")
	}

	must(t, replaced.Wipe())
	must(t, replaced.Start())
	votes := func() bool { return timesLogged(leader, "set a voter")+timesLogged(followers[1], "set a voter") > 0 }
	before := written.Load()
	took, rate := watch(5*time.Minute, func() bool { hinder(replaced); return votes() || written.Load()-before > catchUpBytes })
	installs := timesLogged(replaced, "Installed remote snapshot")
	t.Logf("catching up: %v, %d installs, writers at %.0f MiB/s, the leader's log at most %d MiB", took, installs, rate, peakLog>>20)
	if !votes() || installs > 1 {
		t.Errorf("after %v and %d installs, the node votes: %v", took, installs, votes())
	}
	must(t, stop())
	waitSameState(t, cluster.Nodes...)
	return leader
}
