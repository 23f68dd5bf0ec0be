package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// copyData copies a node's directory as a disk snapshot would, and returns how to put the copy back.
func copyData(t *testing.T, n *localcluster.Node) (rollBack func()) {
	t.Helper()
	saved, running := t.TempDir(), n.Running()
	if running {
		must(t, n.Freeze())
	}
	must(t, os.CopyFS(saved, os.DirFS(n.DataDir)))
	if running {
		must(t, n.Thaw())
	}
	return func() {
		must(t, n.Wipe())
		must(t, os.CopyFS(n.DataDir, os.DirFS(saved)))
	}
}

// pushThrough adds one element through each node, and waits until all have them.
func pushThrough(t *testing.T, nodes ...*localcluster.Node) {
	t.Helper()
	for _, n := range nodes {
		must(t, n.WaitReady(patient(t)))
		if reply, err := n.Do(patient(t), "RPUSH", "q", n.Name); err != nil {
			t.Fatalf("RPUSH through %s: %s, %v", n.Name, reply, err)
		}
	}
	waitSameState(t, nodes...)
}

// expectEarlierCopy asks a node for writes and local reads until it has stopped. It may answer none.
func expectEarlierCopy(t *testing.T, n *localcluster.Node) {
	t.Helper()
	eventually(t, func() error {
		if !n.Running() {
			return nil
		}
		if conn, err := respclient.Dial(patient(t), n.Addr); err == nil {
			defer func() { _ = conn.Close() }()
			_, _ = conn.Do("READONLY")
			for _, command := range [][]string{{"LLEN", "q"}, {"RPUSH", "q", "from the copy"}} {
				if reply, err := conn.Do(command...); err == nil {
					t.Fatalf("%s answered %q with %s", n.Name, command, reply)
				}
			}
		}
		return fmt.Errorf("%s runs on an earlier copy", n.Name)
	})
	(&program{Process: n.Process(), t: t}).expectExit(1, "earlier copy", "empty directory")
}

func TestANodeOnAnEarlierCopyStopsAndRejoinsEmpty(t *testing.T) {
	for _, name := range []string{"stopped follower", "running follower", "running leader", "running follower, all restarted"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := startCluster(t, 3)
			pushThrough(t, cluster.Nodes...)
			victim, others := roles(t, cluster)
			if strings.Contains(name, "follower") {
				victim, others = others[0], cluster.Except(others[0])
			}
			if strings.Contains(name, "stopped") {
				victim.Kill()
			}
			rollBack := copyData(t, victim)
			if !victim.Running() {
				must(t, victim.Start())
			}
			pushThrough(t, cluster.Nodes...)
			rollBack()
			if strings.Contains(name, "all restarted") {
				killAll(others...)
				for range 3 { // Counting its starts would take it past the original.
					must(t, victim.Start())
					waitLogged(t, victim, "listening")
					victim.Kill()
				}
				startAll(t, others...)
				pushThrough(t, others...)
			}
			must(t, victim.Start())
			expectEarlierCopy(t, victim)

			killAll(others...)
			must(t, victim.Start())
			expectEarlierCopy(t, victim)

			must(t, victim.Wipe())
			startAll(t, cluster.Nodes...)
			waitVoters(t, cluster)
			want := map[bool]string{false: "6", true: "8"}[strings.Contains(name, "all restarted")]
			expect(t, dial(t, victim.Addr), want, "LLEN", "q")
		})
	}
}

func TestAnEarlierCopyAndALaggingNodeElectNoLeader(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	victim, followers := roles(t, cluster)
	keeper, lagging := followers[0], followers[1]
	rollBack := copyData(t, victim)
	pushThrough(t, cluster.Nodes...)
	must(t, lagging.Terminate())
	pushThrough(t, victim, keeper)
	keeper.Kill()
	rollBack()
	startAll(t, lagging, victim)
	expectEarlierCopy(t, victim)
	must(t, keeper.Start())
	must(t, lagging.WaitReady(patient(t)))
	expect(t, dial(t, lagging.Addr), "5", "LLEN", "q")
}

func TestTheRightDirectoryIsWelcomeAfterAnEarlierCopy(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	victim := cluster.Nodes[0]
	rollBack := copyData(t, victim)
	pushThrough(t, cluster.Nodes...)
	victim.Kill()
	undo := copyData(t, victim)
	rollBack()
	must(t, victim.Start())
	expectEarlierCopy(t, victim)
	undo()
	must(t, victim.Start())
	pushThrough(t, cluster.Nodes...)
}
