package rebuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"raftlist/node/consensus"
	"raftlist/node/store"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	askTimeout  = time.Second
	askInterval = 10 * time.Second
)

// GuardAgainstOtherClusters is for a rebuilt node that is still alone. If a peer was restored too, or still
// runs the old cluster, clients would take two clusters for one. The node gives way to a cluster that is
// there when it starts. Of a later one it only warns, or any old node that came back could stop it.
func GuardAgainstOtherClusters(ctx context.Context, module *consensus.Module, identity store.Identity, peers []string, logger *slog.Logger) error {
	rebuilt := slices.Contains(identity.Founders, store.Member{ID: identity.Node, Address: unknownAddress})
	if !rebuilt || module.Voters() > 1 {
		return nil
	}
	go func() {
		for pause.For(ctx, askInterval); ctx.Err() == nil && module.Voters() == 1; pause.For(ctx, askInterval) {
			if err := findOtherCluster(module, peers, identity.Cluster); err != nil {
				logger.Error("two clusters share --peers", "reason", err)
			}
		}
	}()
	return findOtherCluster(module, peers, identity.Cluster)
}

func findOtherCluster(module *consensus.Module, peers []string, cluster uint64) error {
	for _, address := range peers {
		other, err := askPeer(module, address)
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

func askPeer(module *consensus.Module, address string) (status peerStatus, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	body, err := module.Port.Call(ctx, address, json.RawMessage("{}"))
	if err == nil {
		err = json.Unmarshal(body, &status)
	}
	return status, err
}
