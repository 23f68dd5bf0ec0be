package consensus

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"go.uber.org/goleak"

	"raftlist/node/consensus/hraft"
	"raftlist/node/consensus/internal/rafttest"
	"raftlist/node/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = rafttest.Patience

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// door keeps a port bound for a whole test, so that nobody else can take it
// while its node is down. Without a listener it hangs up on callers.
type door struct {
	net.Listener
	mu   sync.Mutex
	open *doorListener
}

type doorListener struct {
	net.Listener
	conns  chan net.Conn
	ctx    context.Context
	cancel context.CancelFunc
}

func newDoor(t *testing.T) *door {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	d := &door{Listener: listener}
	_ = d.listen().Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			d.mu.Lock()
			open := d.open
			d.mu.Unlock()
			select {
			case open.conns <- conn:
			case <-open.ctx.Done():
				_ = conn.Close()
			}
		}
	}()
	return d
}

func (d *door) address() string { return d.Addr().String() }

func (d *door) listen() net.Listener {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = &doorListener{Listener: d.Listener, conns: make(chan net.Conn)}
	d.open.ctx, d.open.cancel = context.WithCancel(context.Background())
	return d.open
}

func (l *doorListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *doorListener) Close() error { l.cancel(); return nil }

type testNode struct {
	t         *testing.T
	door      *door
	path      string
	peers     []string
	timeout   time.Duration
	onRestore func()
	log       rafttest.Buffer
	fatal     chan error

	id      uint64
	dir     *store.Dir
	fsm     *rafttest.Words
	cancel  context.CancelFunc
	started chan struct{}
	running *Module
	err     error
}

// newNodes returns stopped nodes that list each other, the founder first.
func newNodes(t *testing.T, count int) []*testNode {
	var nodes []*testNode
	var peers []string
	for range count {
		n := &testNode{t: t, door: newDoor(t), path: t.TempDir(), fatal: make(chan error, 8)}
		nodes, peers = append(nodes, n), append(peers, n.door.address())
	}
	slices.SortFunc(nodes, func(a, b *testNode) int { return compareAddresses(a.door.address(), b.door.address()) })
	for _, n := range nodes {
		n.peers = peers
		t.Cleanup(func() {
			if n.stop(); t.Failed() {
				t.Logf("log of %s:\n%s", n.door.address(), n.log.String())
			}
		})
	}
	return nodes
}

// newCluster returns three running nodes that hold the word "first", the leader first.
func newCluster(t *testing.T) (leader, b, c *testNode) {
	nodes := newNodes(t, 3)
	start(nodes...)
	write(t, "first", nodes...)
	leader = leaderOf(t, nodes...)
	nodes = slices.DeleteFunc(nodes, func(n *testNode) bool { return n == leader })
	return leader, nodes[0], nodes[1]
}

func (n *testNode) open() *store.Dir {
	dir, err := store.Open(n.path, store.Options{Fatal: func(err error) { n.t.Error(err) }})
	must(n.t, err)
	n.id = dir.Identity().Node
	return dir
}

func start(nodes ...*testNode) {
	for _, n := range nodes {
		var ctx context.Context
		ctx, n.cancel = context.WithTimeout(context.Background(), patience)
		n.dir, n.fsm, n.started = n.open(), &rafttest.Words{OnRestore: n.onRestore}, make(chan struct{})
		config := Config{
			Dir: n.dir, Listener: n.door.listen(), Address: n.door.address(), Peers: n.peers, FSM: n.fsm, Timeout: n.timeout,
			Logger: slog.New(slog.NewTextHandler(&n.log, nil)), Fatal: func(err error) { n.fatal <- err },
		}
		go func() {
			defer close(n.started)
			n.running, n.err = Start(ctx, config)
		}()
	}
}

func (n *testNode) module() *Module {
	n.t.Helper()
	<-n.started
	must(n.t, n.err)
	return n.running
}

func (n *testNode) stop() {
	if n.dir == nil {
		return
	}
	n.cancel()
	if <-n.started; n.err == nil {
		must(n.t, n.running.Close())
	}
	must(n.t, n.dir.Close())
	n.dir = nil
}

func (n *testNode) wipe() {
	n.stop()
	n.path += "/wiped"
}

func (n *testNode) awaitLog(text string) {
	n.t.Helper()
	rafttest.Eventually(n.t, "the log says "+text, func() bool { return strings.Contains(n.log.String(), text) })
}

func leaderOf(t *testing.T, nodes ...*testNode) *testNode {
	t.Helper()
	leader := -1
	rafttest.Eventually(t, "a node leads", func() bool {
		leader = slices.IndexFunc(nodes, func(n *testNode) bool { return n.module().View().Leading })
		return leader >= 0
	})
	return nodes[leader]
}

// write commits a word and waits for it on all the nodes.
func write(t *testing.T, word string, nodes ...*testNode) {
	t.Helper()
	rafttest.Eventually(t, "a write commits", func() bool {
		return leaderOf(t, nodes...).module().Raft.Apply([]byte(word), patience).Error() == nil
	})
	awaitWord(t, word, nodes...)
}

func awaitWord(t *testing.T, word string, nodes ...*testNode) {
	t.Helper()
	for _, n := range nodes {
		rafttest.Eventually(t, n.door.address()+" has "+word, func() bool { return n.fsm.Has(word) })
	}
}

// awaitVoters waits until each node sees just these nodes, as voters at their addresses.
func awaitVoters(t *testing.T, nodes ...*testNode) {
	t.Helper()
	for _, viewer := range nodes {
		rafttest.Eventually(t, "all are voters", func() bool {
			servers := viewer.module().Raft.GetConfiguration().Configuration().Servers
			return len(servers) == len(nodes) && !slices.ContainsFunc(nodes, func(n *testNode) bool {
				return !slices.Contains(servers, raft.Server{Suffrage: raft.Voter, ID: hraft.ServerID(n.id), Address: raft.ServerAddress(n.door.address())})
			})
		})
	}
}

// compact snapshots and drops the whole log, so that a follower behind needs the snapshot.
func (n *testNode) compact() {
	r := n.module().Raft
	settings := r.ReloadableConfig()
	settings.TrailingLogs = 0
	must(n.t, r.ReloadConfig(settings))
	must(n.t, r.Snapshot().Error())
}
