package consensus

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

const (
	// leftBehindKey has the members' addresses from before the whole cluster moved.
	leftBehindKey = "LeftBehind"
	// votedForKey is where Raft saves the candidate that has its vote.
	votedForKey = "LastVoteCand"
)

// addressesOf returns each member's recorded address.
func addressesOf(r *raft.Raft) map[uint64]string {
	addresses := map[uint64]string{}
	for _, server := range r.GetConfiguration().Configuration().Servers {
		addresses[hraft.NodeID(server.ID)] = string(server.Address)
	}
	return addresses
}

// placesToLook returns every address, but for this node's own, at which a member may be.
func (m *Module) placesToLook(config Config) []string {
	recorded := addressesOf(m.Raft)
	delete(recorded, m.self)
	places := slices.Concat(config.Peers, slices.Collect(maps.Values(recorded)), slices.Collect(maps.Values(m.Port.Callers())))
	places = slices.DeleteFunc(places, func(address string) bool { return address == config.Address })
	return slices.Compact(slices.Sorted(slices.Values(places)))
}

// locate has Raft dial members where they were found. It takes a leader to record a new address, and there
// is none while most members have moved. If a member and a copy of it both answer, the recorded one counts.
func (m *Module) locate(cluster uint64, reports []report) {
	for node, recorded := range addressesOf(m.Raft) {
		var found string
		for _, r := range reports {
			if r.err != nil || r.Cluster != cluster || r.Node != node {
				continue
			}
			if found = r.Address; r.asked == recorded {
				found = recorded
				break
			}
		}
		if found != "" && node != m.self && !isWildcard(found) {
			m.Port.Redirect(node, found)
		}
	}
}

// leaveBehind is for a node whose --peers lists it at a new address and has none of the recorded ones.
// Its cluster has moved, or is a copy. The original may then still run at the old addresses, and would take
// the copy's leader for its own. The note is saved, since a member that is down keeps its old address.
func (m *Module) leaveBehind(config Config) error {
	recorded, stable := addressesOf(m.Raft), config.Dir.Stable()
	listed := func(address string) bool { return slices.Contains(config.Peers, address) }
	if len(recorded) > 1 && len(config.Peers) > 1 && listed(config.Address) && !slices.ContainsFunc(slices.Collect(maps.Values(recorded)), listed) {
		note, err := json.Marshal(recorded)
		if err == nil {
			err = stable.Set([]byte(leftBehindKey), note)
		}
		if err != nil {
			return err
		}
		config.Logger.Info("--peers has none of the members' recorded addresses; looking for them at the new ones only")
	}
	var former map[uint64]string
	if note, err := stable.Get([]byte(leftBehindKey)); err == nil {
		if err := json.Unmarshal(note, &former); err != nil {
			return err
		}
	}
	maps.DeleteFunc(former, func(node uint64, address string) bool { return recorded[node] != address || listed(address) })
	m.Port.LeaveBehind(slices.Collect(maps.Values(former)))
	return nil
}

// confirmLeft keeps a copy of a member from taking the place of the original.
func (a *admissions) confirmLeft(ctx context.Context, node peer.Caller, former raft.ServerAddress) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if there, err := askStatus(ctx, a.port, string(former)); err == nil && there.Node == node.Node && there.Address != node.Address {
		return fmt.Errorf("this member still runs at %s; never run two nodes from copies of one directory", former)
	}
	return nil
}

// confirmNoneLeftBehind keeps a new node out while a member's address may be that of a cluster which this one
// was copied from. The new node would not know to avoid it, and as a leader would take the original over.
func (a *admissions) confirmNoneLeftBehind() error {
	for node, address := range addressesOf(a.raft) {
		if a.port.IsLeftBehind(address) {
			return fmt.Errorf("member %s is still recorded at %s, which the cluster has left; start it at its new address, or remove it first", hraft.ServerID(node), address)
		}
	}
	return nil
}

// vacate frees an address for the node that has been found there. A new node replaces the
// occupant, unless that lives on elsewhere. Otherwise the occupant stays a member: Raft allows
// no two members one address, so it has a placeholder until it applies from its new one.
func (a *admissions) vacate(ctx context.Context, occupant raft.Server, forNewNode bool) error {
	lastAt, called := a.port.Callers()[hraft.NodeID(occupant.ID)]
	if livesOn := hraft.NodeID(occupant.ID) == a.self || called && lastAt != string(occupant.Address); forNewNode && !livesOn {
		return a.change(ctx, "removed a member whose address a new node has taken", occupant.ID, occupant.Address, func() raft.Future {
			return a.raft.RemoveServer(occupant.ID, 0, changeTimeout)
		})
	}
	return a.change(ctx, "a member has left its address to another", occupant.ID, occupant.Address, func() raft.Future {
		return a.raft.AddNonvoter(occupant.ID, raft.ServerAddress("moved-"+occupant.ID), 0, changeTimeout) // A voter keeps its vote.
	})
}

// singleVotes keeps Raft from granting a term's vote again. It would do that, without
// a look at the log, for any candidate at the same address, and addresses can change hands.
type singleVotes struct{ raft.StableStore }

// Get implements raft.StableStore.
func (s singleVotes) Get(key []byte) ([]byte, error) {
	value, err := s.StableStore.Get(key)
	if err == nil && string(key) == votedForKey {
		value = []byte("a candidate that does not ask again")
	}
	return value, err
}
