package consensus

import (
	"slices"
	"strings"
	"testing"

	"raftlist/node/store"
)

func TestThreeNodesFoundOneCluster(t *testing.T) {
	t.Parallel()
	a, b, c := newCluster(t)
	awaitVoters(t, a, b, c)
	if id := a.dir.Identity().Cluster; id == 0 || id != b.dir.Identity().Cluster || id != c.dir.Identity().Cluster {
		t.Fatal("the nodes do not share a cluster id")
	}
	a.stop()
	b.stop()
	c.stop()
	start(a, b, c)
	awaitWord(t, "first", a, b, c)
}

func TestSingleNodeStartsAgainOnAnotherPort(t *testing.T) {
	t.Parallel()
	n := newNodes(t, 1)[0]
	n.peers = nil
	start(n)
	write(t, "first", n)
	n.stop()
	n.door = newDoor(t)
	start(n)
	awaitWord(t, "first", n)
	awaitVoters(t, n)
}

func TestInterruptedFoundingIsFinished(t *testing.T) {
	for name, termSaved := range map[string]bool{"after the record": false, "after the term": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := newNodes(t, 3)
			var founders []store.Member
			for _, n := range nodes {
				must(t, n.open().Close())
				founders = append(founders, store.Member{ID: n.id, Address: n.door.address()})
			}
			dir := nodes[0].open()
			must(t, dir.SaveIdentity(store.Identity{Node: nodes[0].id, Cluster: 77, Founders: founders}))
			if termSaved {
				must(t, dir.Stable().SetUint64([]byte("CurrentTerm"), 1))
			}
			must(t, dir.Close())

			start(nodes[:2]...)
			write(t, "first", nodes[:2]...)
			start(nodes[2])
			awaitWord(t, "first", nodes[2])
			awaitVoters(t, nodes...)
			if got := nodes[2].dir.Identity().Cluster; got != 77 {
				t.Fatalf("cluster = %d, want the saved one", got)
			}
		})
	}
}

func TestDifferentPeerListsFoundNothing(t *testing.T) {
	t.Parallel()
	nodes := newNodes(t, 3)
	nodes[0].peers = []string{nodes[0].door.address(), nodes[1].door.address()}
	start(nodes...)
	nodes[0].awaitLog("give every node the same list")
	if nodes[0].dir.Identity().Cluster != 0 {
		t.Fatal("a cluster was founded")
	}
}

func TestTwoWipedNodesFormNoNewCluster(t *testing.T) {
	t.Parallel()
	nodes := newNodes(t, 3)
	start(nodes...)
	write(t, "first", nodes...)
	a, b, keeper := nodes[0], nodes[1], nodes[2]
	cluster := keeper.dir.Identity().Cluster
	keeper.stop()
	a.wipe()
	b.wipe()
	start(a, b)
	a.awaitLog(keeper.door.address() + " does not answer")
	if a.dir.Identity().Cluster != 0 || b.dir.Identity().Cluster != 0 {
		t.Fatal("a cluster was founded while a node was down")
	}
	start(keeper)
	keeper.awaitLog("no leader")
	for _, n := range nodes {
		if n.module().View().Leader != 0 || n.dir.Identity().Cluster != cluster {
			t.Fatalf("%s has view %+v and identity %+v", n.door.address(), n.module().View(), n.dir.Identity())
		}
	}
}

func TestAnUnlistedNodeJoinsButNeverFounds(t *testing.T) {
	t.Parallel()
	first, second := newNodes(t, 1)[0], newNodes(t, 1)[0]
	second.peers = first.peers
	start(second)
	if <-second.started; second.err == nil || !strings.Contains(second.err.Error(), "is not in --peers") {
		t.Fatalf("with nothing to join it started with %v", second.err)
	}
	second.stop()
	start(first)
	write(t, "first", first)
	start(second)
	awaitVoters(t, first, second)
}

func TestAddressesAsTyped(t *testing.T) {
	own, peers, err := tidyAddresses("Node-A:07379", []string{" node-b:7379, NODE-A:7379,", "node-a:10000 node-b:7379\r\n", "[0::1]:1"})
	must(t, err)
	if want := []string{"[::1]:1", "node-a:7379", "node-a:10000", "node-b:7379"}; own != "node-a:7379" || !slices.Equal(peers, want) {
		t.Fatalf("got %s and %v", own, peers)
	}
	for typed, want := range map[string]string{
		"a:1,b":         "is not HOST:PORT",
		"a:1,tcp://b:1": "is not HOST:PORT",
		"a:1,b:99999":   "needs a port",
		"a:1,0.0.0.0:1": "cannot dial",
		"a:1,:2":        "cannot dial",
	} {
		if _, _, err := tidyAddresses("a:1", []string{typed}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", typed, err, want)
		}
	}
}
