package node

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus"
	"raftlist/node/rebuild"
)

const (
	rivalTimeout  = time.Second
	rivalInterval = 10 * time.Second
)

// watchForRivals guards a rebuilt node for as long as it is alone. If a peer was restored too, or still
// runs the old cluster, clients would take two clusters for one. The node gives way to a rival that is
// there when it starts. Of a later one it only warns, or any old node that came back could stop it.
func watchForRivals(front *frontend) {
	identity := front.replica.dir.Identity()
	if !rebuild.IsFirstNode(identity) {
		return
	}
	member := front.member.Load()
	for ; member == nil || member.Voters() == 1 && member.View().Leader == 0; member = front.member.Load() {
		time.Sleep(catchUpPause)
	}
	for starting := true; member.Voters() == 1 && member.Raft.State() != raft.Shutdown; starting = false {
		if err := findRival(member, identity.Cluster); err != nil && starting {
			front.replica.fatal(err)
			return
		} else if err != nil {
			front.replica.followers.logger.Error("two clusters share --peers", "reason", err)
		}
		time.Sleep(rivalInterval)
	}
}

func findRival(member *consensus.Member, cluster uint64) error {
	self, _ := askPeer(member, member.View().LeaderAddress)
	for _, address := range self.Peers {
		other, err := askPeer(member, address)
		if other.Cluster != 0 && other.Cluster != cluster || err != nil && strings.Contains(err.Error(), "another cluster") {
			return fmt.Errorf("this node was restored or recovered, and %s in --peers belongs to another cluster: "+
				"keep the restored data of one node only, and start all others with empty data directories", address)
		}
	}
	return nil
}

// peerStatus is part of what a node tells any peer that asks.
type peerStatus struct {
	Cluster uint64   `json:"cluster"`
	Peers   []string `json:"peers"`
}

func askPeer(member *consensus.Member, address string) (status peerStatus, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), rivalTimeout)
	defer cancel()
	body, err := member.Port.Call(ctx, address, json.RawMessage("{}"))
	if err == nil {
		err = json.Unmarshal(body, &status)
	}
	return status, err
}
