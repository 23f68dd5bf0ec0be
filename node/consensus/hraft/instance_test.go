package hraft

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"go.uber.org/goleak"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/internal/rafttest"
	"raftlist/node/store"
	"raftlist/transport/peer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func next[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(rafttest.Patience):
		t.Fatal("nothing arrived")
	}
	return value
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func openPort(t *testing.T, cluster, node uint64, listener net.Listener) *peer.Port {
	port := peer.Open(listener, peer.Config{
		Node: node, Address: listener.Addr().String(), Logger: slog.New(slog.DiscardHandler), Version: func() entry.Version { return entry.Oldest },
	})
	port.SetCluster(cluster)
	t.Cleanup(func() { must(t, port.Close()) })
	return port
}

func storageOf(dir *store.Dir) Storage {
	return Storage{Log: dir.Log(), Stable: dir.Stable(), Snapshots: dir.Snapshots(), SnapshotIndex: dir.SnapshotIndex, BlockBytes: dir.Blocks().KeptBytes}
}

type noObserver struct{}

func (noObserver) FollowerStored(_, _, _ uint64) {}
func (noObserver) LeaderStored(_, _, _ uint64)   {}

// testNode runs an instance, once, on a directory that the test has filled.
type testNode struct {
	t        *testing.T
	id       uint64
	path     string
	listener net.Listener
	fsm      rafttest.Words
	log      rafttest.Buffer
	// far, if set, lies between this node and those that it calls.
	far *farAway

	raft *Instance
	stop func()
}

func newNodes(t *testing.T, count int) (nodes []*testNode) {
	for id := range uint64(count) {
		n := &testNode{t: t, id: id + 1, path: t.TempDir(), listener: listen(t)}
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("log of node %d:\n%s", n.id, n.log.String())
			}
		})
		nodes = append(nodes, n)
	}
	return nodes
}

func (n *testNode) address() raft.ServerAddress {
	return raft.ServerAddress(n.listener.Addr().String())
}

func (n *testNode) server(suffrage raft.ServerSuffrage) raft.Server {
	return raft.Server{Suffrage: suffrage, ID: ServerID(n.id), Address: n.address()}
}

func (n *testNode) logger() *slog.Logger { return slog.New(slog.NewTextHandler(&n.log, nil)) }

func (n *testNode) open() *store.Dir {
	dir, err := store.Open(n.path, store.Options{Fatal: func(err error) { n.t.Error(err) }})
	must(n.t, err)
	return dir
}

func (n *testNode) start(timeout time.Duration) {
	dir, port := n.open(), openPort(n.t, 0, n.id, n.listener)
	var network Network = port
	if n.far != nil {
		network = farNetwork{port, n.far}
	}
	var err error
	n.raft, err = Start(Config{Node: n.id, Storage: storageOf(dir), Network: network, FSM: &n.fsm, Observer: noObserver{}, Logger: n.logger(), Timeout: timeout,
		Upgraded: func() bool { return n.far == nil || !n.far.oneAtATime.Load() }})
	must(n.t, err)
	port.SetCluster(7)
	var maintaining sync.WaitGroup
	maintaining.Go(func() { n.raft.Maintain(port.Context()) })
	n.stop = sync.OnceFunc(func() {
		stopped := n.raft.Shutdown()
		must(n.t, port.Close())
		maintaining.Wait()
		must(n.t, errors.Join(stopped.Error(), dir.Close()))
	})
	n.t.Cleanup(n.stop)
}

// write commits a word through whichever of the nodes leads.
func write(t *testing.T, word string, nodes ...*testNode) {
	t.Helper()
	rafttest.Eventually(t, "a write commits", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), rafttest.Patience)
		defer cancel()
		return slices.ContainsFunc(nodes, func(n *testNode) bool {
			return n.raft.View().Leading && Await(ctx, func() raft.Future { return n.raft.Apply([]byte(word), 0) }) == nil
		})
	})
}
