package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// expectFailure waits until the node ends by itself, with all the phrases in its last words.
func expectFailure(t *testing.T, node *localcluster.Node, phrases ...string) {
	t.Helper()
	process := node.Process()
	select {
	case <-process.Done():
	case <-patient(t).Done():
		t.Fatalf("%s keeps running", node.Name)
	}
	for _, phrase := range phrases {
		if code := process.Wait().ExitCode(); code != 1 || !strings.Contains(process.LastLine(), phrase) {
			t.Fatalf("%s exited with %d, saying %q; want 1 and %q", node.Name, code, process.LastLine(), phrase)
		}
	}
}

func TestADamagedNodeSaysSoAndComesBackAsTold(t *testing.T) {
	t.Parallel()
	for _, file := range []faults.File{faults.Log, faults.Snapshot} {
		t.Run(string(file), func(t *testing.T) {
			c := startTrio(t, faults.Options{})
			conn, elements := dial(t, c.leader.Addr), numbered("e", 20)
			for i, element := range elements {
				expect(t, conn, fmt.Sprint(i+1), "RPUSH", "q", element)
			}
			if file == faults.Snapshot {
				filler := strings.Repeat("x", 1<<20)
				for range 66 { // 64 MiB of log brings on a snapshot
					expect(t, dial(t, c.leader.Addr), "OK", "SET", "filler", filler)
				}
				for _, node := range c.Nodes {
					eventually(t, func() error { return hasSnapshot(node) })
				}
			}
			random := rand.New(rand.NewPCG(1, 2))
			damageAndReplace(t, c, c.follower, func() (string, error) { return faults.FlipBit(c.follower, file, random) })
			damageAndReplace(t, c, c.leader, func() (string, error) { return faults.CutShort(c.leader, file, random) })
			expectSameElements(t, listed(t, c.leader, "q"), elements)
		})
	}
}

func damageAndReplace(t *testing.T, c trio, node *localcluster.Node, damage func() (string, error)) {
	t.Helper()
	node.Kill()
	done, err := damage()
	must(t, err)
	t.Log(done)
	must(t, node.Start())
	expectFailure(t, node, "is damaged", "Move "+node.DataDir+" aside and start again")
	must(t, os.Rename(node.DataDir, node.DataDir+".damaged"))
	c.recover(t)
	waitAllVote(t, c.Cluster.Cluster)
}

func TestAPowerCutLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	c := startTrio(t, faults.Options{Disks: true})
	for range 2 {
		expect(t, dial(t, c.leader.Addr), "OK", "FLUSHALL")
		producers, stop := startProducers(t, c.Nodes)
		waitProgress(t, producers)
		lost, err := c.CutPower(c.Nodes...)
		must(t, err)
		if lost == 0 {
			t.Error("the cut undid no write, not even of the log's unsynced mark")
		}
		stop()
		c.recover(t)
		expectEachOnceInOrder(t, listed(t, c.leader, "q"), producers)
	}
}

func TestALeaderWithABadDiskMakesWay(t *testing.T) {
	failing := func(fault func(*faults.Cluster, *localcluster.Node) error, lastWords ...string) func(*testing.T) {
		return func(t *testing.T) {
			c := startTrio(t, faults.Options{Disks: true})
			producers, stop := startProducers(t, c.Nodes)
			waitProgress(t, producers)
			must(t, fault(c.Cluster, c.leader))
			expectFailure(t, c.leader, lastWords...)
			stop()
			must(t, c.follower.WaitReady(patient(t)))
			must(t, c.RepairDisk(c.leader))
			c.recover(t)
			expectEachOnceInOrder(t, listed(t, c.leader, "q"), producers)
		}
	}
	together(t, map[string]func(*testing.T){
		"full": failing((*faults.Cluster).FillDisk, "no space left on device", "free space"),
		"hung": failing((*faults.Cluster).HangDisk, "has hung", "check the disk"),
	})
}

func TestWipedNodesNeverOutvoteTheData(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"one wiped while another lags": wipeBesideALaggard,
		"two wiped":                    wipeTwo,
	})
}

func wipeBesideALaggard(t *testing.T) {
	c := startTrio(t, faults.Options{})
	c.other.Kill()
	expect(t, dial(t, c.leader.Addr), "1", "RPUSH", "q", "e")
	c.leader.Kill()
	must(t, c.follower.Wipe())
	must(t, c.follower.Start())
	must(t, c.other.Start())
	expectNoService(t, c.follower, c.other)
	c.recover(t)
	waitListed(t, c.follower, "q", "e")
}

func wipeTwo(t *testing.T) {
	c := startTrio(t, faults.Options{})
	expect(t, dial(t, c.leader.Addr), "1", "RPUSH", "q", "e")
	waitSameState(t, c.Nodes...)
	// The lowest address, which founds clusters, is among the wiped.
	kept := slices.MaxFunc(c.Nodes, func(a, b *localcluster.Node) int { return strings.Compare(a.PeerAdvertise, b.PeerAdvertise) })
	kept.Kill()
	wipeAll(t, c.Except(kept)...)
	startAll(t, c.Except(kept)...)
	expectNoService(t, c.Except(kept)...)
	must(t, kept.Start())
	expectNoService(t, c.Nodes...)
}

// expectNoService gives the nodes their whole hold time to answer a read, and fails if one does.
func expectNoService(t *testing.T, nodes ...*localcluster.Node) {
	t.Helper()
	ctx := patient(t)
	conns := make([]*respclient.Conn, len(nodes))
	for i, node := range nodes {
		eventually(t, func() (err error) {
			conns[i], err = respclient.Dial(ctx, node.Addr)
			return err
		})
		t.Cleanup(func() { _ = conns[i].Close() })
		must(t, pipeline(conns[i], "LLEN q"))
	}
	for _, conn := range conns {
		expectNoMajority(t, conn)
	}
}
