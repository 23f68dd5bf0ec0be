package hraft

import (
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"raftlist/transport/peer"
)

var _ raft.WithPreVote = (*inbound)(nil)

// fixedState stands in for a Raft whose leader is node 1.
type fixedState struct {
	raft.ConfigurationFuture
	state   raft.RaftState
	term    atomic.Uint64
	servers []raft.Server
	asked   chan struct{} // the transport has looked at the members
}

func (s *fixedState) State() raft.RaftState                             { return s.state }
func (s *fixedState) CurrentTerm() uint64                               { return s.term.Load() }
func (s *fixedState) CommitIndex() uint64                               { return 0 }
func (s *fixedState) LeaderWithID() (raft.ServerAddress, raft.ServerID) { return "", ServerID(1) }
func (s *fixedState) GetConfiguration() raft.ConfigurationFuture        { return s }
func (s *fixedState) Configuration() raft.Configuration {
	select {
	case s.asked <- struct{}{}:
	default:
	}
	return raft.Configuration{Servers: s.servers}
}

// bareTransport is the transport without the wrappers that lie nearer to Raft.
type bareTransport struct {
	*inbound
	out  *outbound
	port *peer.Port
}

func newBareTransport(port *peer.Port, held history) *bareTransport {
	out := newOutbound(port, held, &state{}, func() bool { return true }, hclog.NewNullLogger())
	return &bareTransport{newInbound(out, func(*raft.AppendEntriesRequest) <-chan struct{} { return nil }), out, port}
}

// duo is the leader of term 5 and its follower, whose main loop the test plays.
type duo struct {
	leader, follower *bareTransport
	leading          *fixedState
}

func newDuo(t *testing.T) duo {
	attach := func(node uint64, role raft.RaftState) (*bareTransport, *fixedState) {
		transport := newBareTransport(openPort(t, 7, node, listen(t)), history{raft.NewInmemStore(), func() uint64 { return 0 }})
		t.Cleanup(func() { must(t, transport.Close()) })
		state := &fixedState{state: role, asked: make(chan struct{})}
		state.term.Store(5)
		transport.state.attach(state)
		return transport, state
	}
	leader, leading := attach(1, raft.Leader)
	follower, _ := attach(2, raft.Follower)
	leading.servers = []raft.Server{{ID: ServerID(2), Address: follower.LocalAddr()}}
	return duo{leader, follower, leading}
}

func (d duo) send(request raft.AppendEntriesRequest) <-chan error {
	request.RPCHeader = raft.RPCHeader{ID: []byte(ServerID(1)), Addr: []byte(d.leader.LocalAddr())}
	done := make(chan error, 1)
	go func() {
		done <- d.leader.AppendEntries(ServerID(2), d.follower.LocalAddr(), &request, new(raft.AppendEntriesResponse))
	}()
	return done
}

func (d duo) accept(t *testing.T) *raft.AppendEntriesRequest {
	call := next(t, d.follower.Consumer())
	call.Respond(&raft.AppendEntriesResponse{Success: true}, nil)
	return call.Command.(*raft.AppendEntriesRequest)
}

func TestAppendWaitsForAReturningFollower(t *testing.T) {
	d := newDuo(t)
	d.follower.port.SetCluster(0)
	done := d.send(raft.AppendEntriesRequest{Term: 5, PrevLogEntry: 3})
	next(t, d.leading.asked)
	d.follower.port.SetCluster(7)
	d.accept(t)
	must(t, next(t, done))
}

func TestSnapshotWaitsForAReturningFollower(t *testing.T) {
	d := newDuo(t)
	d.follower.port.SetCluster(0)
	done := make(chan error, 1)
	go func() {
		request := &raft.InstallSnapshotRequest{Term: 5, LastLogIndex: 9, Size: maxMessageBytes + 2<<20}
		data := strings.NewReader(strings.Repeat("s", int(request.Size)))
		done <- d.leader.InstallSnapshot(ServerID(2), d.follower.LocalAddr(), request, new(raft.InstallSnapshotResponse), data)
	}()
	next(t, d.leading.asked)
	d.follower.port.SetCluster(7)
	d.accept(t)
	call := next(t, d.follower.Consumer())
	_, err := io.Copy(io.Discard, call.Reader)
	must(t, err)
	call.Respond(&raft.InstallSnapshotResponse{Success: true}, nil)
	must(t, next(t, done))
}

func TestAppendGivesUpWithTheTermOrTheMember(t *testing.T) {
	for _, end := range []func(*fixedState){
		func(s *fixedState) { s.term.Store(6) },
		func(s *fixedState) { s.servers = nil },
	} {
		d := newDuo(t)
		d.follower.port.SetCluster(0)
		end(d.leading)
		if next(t, d.send(raft.AppendEntriesRequest{Term: 5, PrevLogEntry: 3})) == nil {
			t.Fatal("an unreachable follower answered")
		}
	}
}

func TestLargeAppendGoesInPiecesThatCommitOnlyWhatTheyMatch(t *testing.T) {
	d := newDuo(t)
	data := make([]byte, 40<<20)
	done := d.send(raft.AppendEntriesRequest{Term: 5, PrevLogEntry: 10, PrevLogTerm: 4, LeaderCommitIndex: 99, Entries: []*raft.Log{
		{Index: 11, Term: 4, Data: data}, {Index: 12, Term: 4, Data: data[:appendBytes]}, {Index: 13, Term: 4},
	}})
	for _, want := range [][3]uint64{{10, 1, 11}, {11, 2, 13}} {
		piece := d.accept(t)
		if got := [3]uint64{piece.PrevLogEntry, uint64(len(piece.Entries)), piece.LeaderCommitIndex}; got != want {
			t.Fatalf("previous index, entries and commit are %v, want %v", got, want)
		}
	}
	must(t, next(t, done))
}
