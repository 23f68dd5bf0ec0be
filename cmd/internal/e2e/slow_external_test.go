//go:build external && linux

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// slowPatience bounds one slow command and its preparation.
const slowPatience = 3 * time.Minute

func dialSlow(t *testing.T, node *localcluster.Node) *respclient.Conn {
	conn := dial(t, node.Addr)
	must(t, conn.SetDeadline(time.Now().Add(slowPatience)))
	return conn
}

// load sends a command again and again, each time with the arguments for 20,000 more items.
func load(t *testing.T, node *localcluster.Node, items int, command []string, item func(int) []string) {
	conn := dialSlow(t, node)
	for i := 0; i < items; {
		args := slices.Clone(command)
		for end := i + 20_000; i < end; i++ {
			args = append(args, item(i)...)
		}
		_, err := conn.Do(args...)
		must(t, err)
	}
}

// amongOthers runs a step while clients of every node write, read, block and ask for reports.
// None may get an error, and there may be no election.
func amongOthers(t *testing.T, cluster *localcluster.Cluster, name string, step func()) {
	before, began := cluster.Statuses(patient(t)), time.Now()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	commands := []string{"INCR n", "GET n", "BLPOP empty 0.05", "INFO"}
	var others errgroup.Group
	worst := make([]time.Duration, len(commands)*len(cluster.Nodes))
	for i := range worst {
		node, command := cluster.Nodes[i%len(cluster.Nodes)], commands[i/len(cluster.Nodes)]
		conn := dialSlow(t, node)
		others.Go(func() error {
			for pace := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-pace {
				sent := time.Now()
				if _, err := conn.Do(strings.Fields(command)...); err != nil {
					return fmt.Errorf("%s: %s on %s got %w", name, command, node.Name, err)
				}
				worst[i] = max(worst[i], time.Since(sent).Round(time.Millisecond))
			}
			return nil
		})
	}
	step()
	stop()
	if err := others.Wait(); err != nil {
		t.Error(err)
	}
	reports := len(worst) - len(cluster.Nodes)
	t.Logf("%s: %v; others waited up to %v, and INFO %v", name, time.Since(began).Round(time.Millisecond), slices.Max(worst[:reports]), slices.Max(worst[reports:]))
	for i, after := range cluster.Statuses(patient(t)) {
		if after.Term != before[i].Term {
			t.Errorf("%s: the term of %s went from %d to %d", name, cluster.Nodes[i].Name, before[i].Term, after.Term)
		}
	}
}

// expectArray counts a reply's strings as they arrive, and keeps none.
func expectArray(t *testing.T, node *localcluster.Node, length int, command ...string) {
	conn := dialSlow(t, node)
	must(t, conn.Send(command...))
	reader := bufio.NewReaderSize(conn.Conn, 1<<20)
	if header, err := reader.ReadString('\n'); header != fmt.Sprintf("*%d\r\n", length) {
		t.Errorf("%s answered %q, %v", command[0], header, err)
		return
	}
	for range 2 * length {
		if _, err := reader.ReadSlice('\n'); err != nil {
			t.Fatalf("%s: %v", command[0], err)
		}
	}
}

func TestSlowLargeReply(t *testing.T) {
	const elements, replyMiB = 4_000_000, 4_000_000 * 108 >> 20
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	element := []string{strings.Repeat("x", 100)}
	load(t, leader, elements, []string{"RPUSH", "q"}, func(int) []string { return element })
	for _, node := range []*localcluster.Node{leader, followers[0]} {
		resident := map[*localcluster.Node]int{}
		for _, each := range cluster.Nodes {
			must(t, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", each.Process().Pid()), []byte("5"), 0)) // Resets the peak.
			resident[each] = memoryMiB(t, each, "VmHWM")
		}
		amongOthers(t, cluster, "LRANGE on "+node.Name, func() { expectArray(t, node, elements, "LRANGE", "q", "0", "-1") })
		for each, before := range resident {
			peak := memoryMiB(t, each, "VmHWM")
			if t.Logf("%s went from %d to %d MiB", each.Name, before, peak); peak-before > replyMiB*3/2 {
				t.Errorf("%s took %d MiB for a reply of %d", each.Name, peak-before, replyMiB)
			}
		}
	}
}

func TestSlowCommands(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	member := func(i int) []string { return []string{strconv.Itoa(i)} }

	load(t, leader, 5_000_000, []string{"RPUSH", "from"}, member)
	amongOthers(t, cluster, "LMOVEM", func() {
		expectArray(t, followers[0], 5_000_000, "LMOVEM", "from", "to", "LEFT", "RIGHT", "COUNT", "5000000", "OBO")
	})
	conn := dialSlow(t, leader)
	expect(t, conn, "OK", "LTRIM", "to", "0", "999999")
	amongOthers(t, cluster, "MULTI of LREM", func() {
		_, err := io.WriteString(conn, "MULTI\r\n"+strings.Repeat("LREM to 0 absent\r\n", 100)+"EXEC\r\n")
		must(t, err)
		expectReplies(t, conn, slices.Concat([]string{"OK"}, slices.Repeat([]string{"QUEUED"}, 100), []string{fmt.Sprint(make([]int, 100))})...)
	})

	load(t, leader, 2_000_000, []string{"SADD", "set"}, member)
	amongOthers(t, cluster, "SPOP", func() { expectArray(t, leader, 2_000_000, "SPOP", "set", "2000000") })

	load(t, leader, 2_000_000, []string{"MSET"}, func(i int) []string { return []string{fmt.Sprint("key:", i), "v"} })
	amongOthers(t, cluster, "KEYS", func() { expectArray(t, followers[0], 2_000_000, "KEYS", "key:*") })
}

// runAway returns a connection whose script runs until its limit, which is raised by a factor.
func runAway(t *testing.T, node *localcluster.Node, factor int) *respclient.Conn {
	conn := dialSlow(t, node)
	expect(t, conn, "OK", "CONFIG", "SET", "script-limit-factor", fmt.Sprint(factor))
	must(t, conn.Send("EVAL", "while true do end", "0"))
	return conn
}

func waitAllBusy(t *testing.T, cluster *localcluster.Cluster) {
	for _, node := range cluster.Nodes {
		eventually(t, func() error {
			probe := dial(t, node.Addr)
			defer func() { _ = probe.Close() }()
			expect(t, probe, "OK", "READONLY")
			must(t, probe.SetDeadline(time.Now().Add(300*time.Millisecond)))
			if _, err := probe.Do("GET", "n"); !os.IsTimeout(err) {
				return fmt.Errorf("the machine of %s is not busy: %v", node.Name, err)
			}
			return nil
		})
	}
}

func TestSlowScript(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, _ := roles(t, cluster)
	amongOthers(t, cluster, "a runaway script", func() {
		if _, err := runAway(t, leader, 3).Receive(); respclient.ErrorCode(err) != "ERR" {
			t.Errorf("the script got %v", err)
		}
	})
}

func TestSlowScriptThatOutlastsTheCluster(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	script := runAway(t, leader, 1000)
	waitAllBusy(t, cluster)
	for _, node := range cluster.Nodes {
		conn := dial(t, node.Addr)
		for _, command := range []string{"PING", "INFO", "ROLE", "HELLO", "CLIENT LIST", "SENTINEL MASTERS", "RAFTLIST STATUS"} {
			_, err := conn.Do(strings.Fields(command)...)
			must(t, err)
		}
		for _, path := range []string{"/livez", "/readyz", "/metrics"} {
			waitPage(t, urlOf(node, path), `\A200\n`)
		}
	}

	writer, reader := dial(t, followers[0].Addr), dial(t, leader.Addr)
	must(t, writer.Send("INCR", "n"))
	must(t, reader.Send("GET", "n"))
	followers[1].Kill()
	must(t, followers[0].Freeze())
	expectNoMajority(t, script)
	expectNoMajority(t, reader)
	leader.Kill()
	must(t, followers[0].Thaw())
	expectNoMajority(t, writer)

	process := followers[0].Process()
	must(t, process.Signal(syscall.SIGTERM))
	if code := process.Wait().ExitCode(); code != 0 {
		t.Errorf("stopped in mid-script, the node exited with %d: %s", code, process.LastLine())
	}
}
