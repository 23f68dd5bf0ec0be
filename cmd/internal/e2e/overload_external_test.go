//go:build external && linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// floodedMiB is far below what any flood here would take if it were buffered.
const floodedMiB = 2500

// memoryMiB reads VmHWM, the peak, or RssAnon, which leaves out the log file's mapped pages.
// It is 0 for a node that is down.
func memoryMiB(t *testing.T, node *localcluster.Node, field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", node.Process().Pid()))
	if match := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status); match != nil {
		return number(t, string(match[1])) >> 10
	}
	return 0
}

// beside runs a step while a well-behaved client of a node must be served, and logs its latency and the nodes' memory.
func beside(t *testing.T, cluster *localcluster.Cluster, node *localcluster.Node, name string, step func()) {
	conn, began := dial(t, node.Addr), time.Now()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var client errgroup.Group
	var took []time.Duration
	client.Go(func() error {
		for pace := time.Tick(5 * time.Millisecond); len(took) == 0 || ctx.Err() == nil; <-pace {
			sent := time.Now()
			if _, err := conn.Do("LMOVE", "small", "small", "LEFT", "RIGHT"); err != nil {
				return fmt.Errorf("%s: the well-behaved client got %w", name, err)
			}
			took = append(took, time.Since(sent).Round(100*time.Microsecond))
		}
		return nil
	})
	step()
	stop()
	must(t, client.Wait())
	var peaks []int
	for _, node := range cluster.Nodes {
		peaks = append(peaks, memoryMiB(t, node, "VmHWM"))
	}
	slices.Sort(took)
	t.Logf("%s: %v; other client median %v, worst %v; peak MiB %v", name, time.Since(began).Round(time.Millisecond), took[len(took)/2], took[len(took)-1], peaks)
	if slices.Max(peaks) > floodedMiB {
		t.Errorf("%s took more than %d MiB", name, floodedMiB)
	}
}

func TestOverloadByBlockedClients(t *testing.T) {
	cluster := startCluster(t, 3)
	_, followers := roles(t, cluster)
	exerciseCrowd(t, cluster, 10_000, func(name string, step func()) { beside(t, cluster, followers[0], name, step) })
}

func TestOverloadByStalledClients(t *testing.T) {
	large := strings.Repeat("x", 16<<20)
	command := respclient.AppendCommand(nil, "RPUSH", "q", large, large[:15<<20])
	queued := string(respclient.AppendCommand(nil, "RPUSH", "q", large[:1<<20]))
	for name, input := range map[string][]byte{
		"unread replies":   []byte(strings.Repeat("GET medium\r\n", 100)),
		"unread elements":  []byte(strings.Repeat("GET large\r\n", 100)),
		"half a command":   command[:20<<20],
		"open transaction": []byte("MULTI\r\n" + strings.Repeat(queued, 20)),
	} {
		t.Run(name, func(t *testing.T) {
			cluster := startCluster(t, 3)
			_, followers := roles(t, cluster)
			node, ctx := followers[0], patient(t)
			conn := dial(t, node.Addr)
			expect(t, conn, "OK", "MSET", "large", large, "medium", large[:512<<10])
			var writers sync.WaitGroup
			t.Cleanup(writers.Wait)
			beside(t, cluster, node, name, func() {
				for range 300 {
					stalled := dial(t, node.Addr)
					writers.Go(func() { _, _ = stalled.Write(input) }) // It fails once either end closes.
				}
				eventually(t, func() error {
					fields, err := respclient.Info(ctx, node.Addr, "stats")
					if err == nil && number(t, fields["evicted_clients"]) < 3 {
						return fmt.Errorf("only %s clients were disconnected", fields["evicted_clients"])
					}
					return err
				})
				expect(t, conn, "1", "RPUSH", "modest", large[:200<<10])
			})
		})
	}
}

func TestOverloadByLargeElements(t *testing.T) {
	const clients = 12
	cluster := startCluster(t, 3)
	_, followers := roles(t, cluster)
	command := respclient.AppendCommand(nil, "RPUSH", "q", strings.Repeat("x", 16<<20))
	beside(t, cluster, followers[0], "push", func() {
		var group errgroup.Group
		for range clients {
			conn := dial(t, followers[0].Addr)
			group.Go(func() error {
				_, err := conn.Write(command)
				if err == nil {
					_, err = conn.Receive()
				}
				return err
			})
		}
		must(t, group.Wait())
	})
	conn := dial(t, followers[0].Addr)
	expect(t, conn, fmt.Sprint(clients), "LLEN", "q")
	expect(t, conn, "1", "DEL", "q")
	beside(t, cluster, followers[0], "memory comes back", func() {
		eventually(t, func() error {
			for _, node := range cluster.Nodes {
				if resident := memoryMiB(t, node, "RssAnon"); resident > 250 {
					return fmt.Errorf("%s keeps %d MiB", node.Name, resident)
				}
			}
			return nil
		})
	})
}

func TestRestartedNodesGiveMemoryBackAfterADrain(t *testing.T) {
	cluster := startCluster(t, 3)
	conn := dial(t, cluster.Nodes[0].Addr)
	push := append([]string{"RPUSH", "q"}, slices.Repeat([]string{strings.Repeat("x", 100)}, 1000)...)
	for i := range 1000 {
		expect(t, conn, fmt.Sprint(1000*(i+1)), push...)
	}
	for _, node := range cluster.Nodes {
		must(t, node.Restart())
	}
	must(t, cluster.WaitReady(patient(t)))
	expect(t, dial(t, cluster.Nodes[0].Addr), "1", "DEL", "q")
	for _, node := range cluster.Nodes {
		eventually(t, func() error {
			if resident := memoryMiB(t, node, "RssAnon"); resident == 0 || resident > 150 {
				return fmt.Errorf("%s has %d MiB resident and no data", node.Name, resident)
			}
			return nil
		})
	}
}
