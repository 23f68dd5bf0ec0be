package consensus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

const (
	// electionPatience is how long a change waits for a leader.
	electionPatience = 3 * time.Second
	handOverTimeout  = time.Second
)

var errNoLeader = errors.New("there is no leader, so the membership cannot change: " +
	"bring back most of the voters, or if they are lost for good, see `raftlist recover --help`")

// Members returns the members that this node knows of, by address. It needs no
// leader, and waits at most a second for those that do not answer.
func (m *Module) Members(ctx context.Context) []MemberStatus {
	return askMembers(ctx, m.Raft, m.Port, m.self)
}

// Remove takes a member out, through the leader, unless most of the remaining voters cannot be reached.
func (m *Module) Remove(ctx context.Context, node uint64) error {
	view, err := m.awaitLeader(ctx)
	if err != nil {
		return err
	}
	if view.Leading {
		_, err = m.membership.remove(ctx, node)
		return err
	}
	_, err = call[changeReply](ctx, m.Port, view.LeaderAddress, request{Removal: &removal{node}})
	if err != nil && !errors.As(err, new(peer.CallError)) {
		return unconfirmed(fmt.Errorf("the leader at %s did not answer: %w", view.LeaderAddress, err))
	}
	return err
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

// CheckJoin reports whether the node at a peer address votes. A node asks to join by
// itself, so false says that it is on its way, and an error says what keeps it out.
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
	for _, server := range m.Raft.Servers() {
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

// Outdated returns the members that have not just now shown that they support a version. What one said
// earlier does not count, since it may have been put back. If there are none and this node leads, it calls
// adopt, during which the membership cannot change.
func (m *Module) Outdated(ctx context.Context, version entry.Version, adopt func(entry.Version) error) ([]MemberStatus, error) {
	before, members := m.View(), m.Raft.Servers()
	outdated := slices.DeleteFunc(m.Members(ctx), func(member MemberStatus) bool { return member.Supports >= version })
	if len(outdated) > 0 || !before.Leading {
		return outdated, nil
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if m.membership.busy.Acquire(ctx, 1) != nil {
		return nil, errBusy
	}
	defer m.membership.busy.Release(1)
	// A deposed leader may not know all the members.
	if err := hraft.Await(ctx, func() raft.Future { return m.Raft.Barrier(changeTimeout) }); err != nil {
		return nil, err
	}
	if m.View().Term != before.Term || !slices.Equal(members, m.Raft.Servers()) {
		return nil, errors.New("the leadership or membership has just changed")
	}
	return nil, adopt(version)
}

// HandOver passes the leadership, if this node has it, to the most advanced voter that
// answers. Only Close may follow: after an interrupted transfer Raft can refuse all writes.
func (m *Module) HandOver(ctx context.Context) error {
	view, voters := m.View(), votersOf(m.Raft)
	if !view.Leading || len(voters) == 1 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, handOverTimeout)
	defer cancel()
	// Left to itself, Raft would also pick a dead voter whose log is complete.
	candidates := voters.poll(ctx, m.Port, view.Leader, leadership{view.Leader, view.LeaderAddress, view.Term})
	if len(candidates) == 0 {
		return errors.New("no other voter answers")
	}
	successor := slices.MaxFunc(candidates, compareCandidates).node
	return hraft.Await(ctx, func() raft.Future {
		return m.Raft.LeadershipTransferToServer(hraft.ServerID(successor), raft.ServerAddress(voters[successor]))
	})
}
