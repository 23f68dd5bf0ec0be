package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"raftlist/node/consensus"
	"raftlist/node/rebuild"
	"raftlist/node/store"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	rivalTimeout  = time.Second
	rivalInterval = 10 * time.Second
)

// guardAgainstRivals is for a rebuilt node that is still alone. If a peer was restored too, or still
// runs the old cluster, clients would take two clusters for one. The node gives way to a rival that is
// there when it starts. Of a later one it only warns, or any old node that came back could stop it.
func guardAgainstRivals(ctx context.Context, config Config, member *consensus.Module, identity store.Identity) error {
	if !rebuild.IsFirstNode(identity) || member.Voters() > 1 {
		return nil
	}
	go func() {
		for pause.For(ctx, rivalInterval); ctx.Err() == nil && member.Voters() == 1; pause.For(ctx, rivalInterval) {
			if err := findRival(member, config.Peers, identity.Cluster); err != nil {
				config.Logger.Error("two clusters share --peers", "reason", err)
			}
		}
	}()
	return findRival(member, config.Peers, identity.Cluster)
}

func findRival(member *consensus.Module, peers []string, cluster uint64) error {
	for _, address := range peers {
		other, err := askPeer(member, address)
		if other.Cluster != 0 && other.Cluster != cluster || errors.Is(err, peer.ErrOtherCluster) {
			return fmt.Errorf("this node was restored or recovered, and %s in --peers belongs to another cluster: "+
				"keep the restored data of one node only, and start all others with empty data directories", address)
		}
	}
	return nil
}

// peerStatus is part of what a node tells any peer that asks.
type peerStatus struct {
	Cluster uint64 `json:"cluster"`
}

func askPeer(member *consensus.Module, address string) (status peerStatus, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), rivalTimeout)
	defer cancel()
	body, err := member.Port.Call(ctx, address, json.RawMessage("{}"))
	if err == nil {
		err = json.Unmarshal(body, &status)
	}
	return status, err
}
