package consensus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

// electionPatience is how long a change waits for a leader.
const electionPatience = 3 * time.Second

var errNoLeader = errors.New("there is no leader, so the membership cannot change: " +
	"bring back most of the voters, or if they are lost for good, see `raftlist recover --help`")

// removal asks the leader to take a member out.
type removal struct {
	Node uint64 `json:"node"`
}

// Remove takes a member out, through the leader, unless most of the remaining voters cannot be reached.
func (m *Module) Remove(ctx context.Context, node uint64) error {
	view, err := m.awaitLeader(ctx)
	if err != nil {
		return err
	}
	if view.Leading {
		_, err = m.admissions.remove(ctx, node)
		return err
	}
	_, err = call[decision](ctx, m.Port, view.LeaderAddress, request{Removal: &removal{node}})
	if err != nil && !errors.As(err, new(peer.CallError)) {
		return unconfirmed(fmt.Errorf("the leader at %s did not answer: %w", view.LeaderAddress, err))
	}
	return err
}

func unconfirmed(cause error) error {
	return fmt.Errorf("the removal is not confirmed (%w); see `raftlist member list`, and try again if the member is still there", cause)
}

func (m *Module) awaitLeader(ctx context.Context) (hraft.View, error) {
	ctx, cancel := context.WithTimeout(ctx, electionPatience)
	defer cancel()
	for {
		view := m.View()
		if view.Leader != 0 {
			return view, nil
		}
		select {
		case <-view.Changed:
		case <-ctx.Done():
			return view, errNoLeader
		}
	}
}

func (a *admissions) remove(ctx context.Context, node uint64) (decision, error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if a.busy.Acquire(ctx, 1) != nil {
		return decision{}, errBusy
	}
	defer a.busy.Release(1)
	seats := rollCall(ctx, a.raft, a.port, a.self)
	i := slices.IndexFunc(seats, func(s MemberStatus) bool { return s.Node == node })
	if i < 0 {
		return decision{}, errors.New("it is no longer a member")
	}
	leaving, term := seats[i], a.raft.CurrentTerm()
	if err := checkMajority(slices.Delete(seats, i, i+1)); leaving.Voter && err != nil {
		return decision{}, err
	}
	id := hraft.ServerID(node)
	err := a.change(ctx, "removed a member on request", id, raft.ServerAddress(leaving.Address), func() raft.Future {
		return a.raft.RemoveServer(id, 0, changeTimeout)
	})
	if err != nil {
		return decision{}, unconfirmed(err)
	}
	if node == a.self {
		a.abdicate(ctx, reign{node, leaving.Address, term})
	}
	return decision{Standing: standingRemoved}, nil
}

// checkMajority fails unless the members that remain could elect a leader right now.
func checkMajority(remaining []MemberStatus) error {
	var count int
	var absent []string
	for _, seat := range remaining {
		if !seat.Voter {
			continue
		}
		if count++; seat.Unreachable != nil {
			absent = append(absent, seat.Address)
		}
	}
	if count == 0 {
		return errors.New("refused: it is the only voter; add another node first")
	}
	if reachable, needed := count-len(absent), count/2+1; reachable < needed {
		return fmt.Errorf("refused: the cluster would lose its majority: it would need %d of %d voters and can reach %d; first bring back or remove %s",
			needed, count, reachable, strings.Join(absent, ", "))
	}
	return nil
}

// abdicate has the best placed voter stand at once, after the leader has removed
// itself. If that fails, the voters soon notice the silence.
func (a *admissions) abdicate(ctx context.Context, r reign) {
	electorate := votersOf(a.raft)
	witnesses := electorate.canvass(ctx, a.port, a.self, r)
	if len(witnesses) == 0 || slices.ContainsFunc(witnesses, func(w witness) bool { return w.Term > r.Term }) {
		return
	}
	heir := slices.MaxFunc(witnesses, compareWitnesses).node
	order := &raft.TimeoutNowRequest{RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}}
	_ = a.transport.TimeoutNow(hraft.ServerID(heir), raft.ServerAddress(electorate[heir]), order, new(raft.TimeoutNowResponse))
}

// CheckJoin reports whether the node at a peer address votes. A node applies by
// itself, so false says that it is on its way, and an error what stands in it.
func (m *Module) CheckJoin(ctx context.Context, typed string) (votes bool, err error) {
	address, err := TidyAddress(typed)
	if err != nil {
		return false, fmt.Errorf("give the new node's peer address: %w", err)
	}
	view, err := m.awaitLeader(ctx)
	if err != nil {
		return false, err
	}
	var members []string
	for _, server := range m.Raft.GetConfiguration().Configuration().Servers {
		members = append(members, string(server.Address))
	}
	peers := slices.Compact(slices.SortedFunc(slices.Values(append(members, address)), compareAddresses))
	flags := fmt.Sprintf("an empty data directory and --peer-advertise %s --peers %s", address, strings.Join(peers, ","))
	there, err := askStatus(ctx, m.Port, address)
	switch {
	case peer.IsMismatch(err):
		return false, fmt.Errorf("refused: %w", err)
	case isWildcard(view.LeaderAddress):
		return false, errUndialable(view.LeaderAddress)
	case err != nil:
		return false, fmt.Errorf("refused: no node answers at %s (%w); start it first, with %s", address, err, flags)
	case there.Address != address:
		return false, fmt.Errorf("the node at %s calls itself %s; use that address, or start it with %s", address, there.Address, flags)
	case there.Cluster == 0 && !slices.ContainsFunc(there.Peers, func(p string) bool { return slices.Contains(members, p) && p != address }):
		return false, fmt.Errorf("the node at %s has no member of this cluster in its --peers; start it with %s", address, flags)
	}
	return votersOf(m.Raft)[there.Node] == address, nil
}

func errUndialable(leader string) error {
	return fmt.Errorf("the leader calls itself %s, which other nodes cannot dial; restart it with --peer-advertise", leader)
}
