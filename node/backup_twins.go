package node

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus"
	"raftlist/node/rebuild"
	"raftlist/node/store"
)

const twinInterval = time.Second

// watchForTwins stops a rebuilt node that is still alone if one of its peers was rebuilt from the
// same data. Each would lead a cluster of its own, while clients took them for one.
func watchForTwins(front *frontend) {
	identity := front.replica.dir.Identity()
	if rebuild.Origin(identity.Founders) == "" || identity.Founders[0].ID != identity.Node {
		return
	}
	member := front.member.Load()
	for ; member == nil || member.View().Leader == 0; member = front.member.Load() {
		time.Sleep(catchUpPause)
	}
	// The later of two to start gives way at once. The earlier does only if the other stays.
	for giveWay := true; member.Voters() == 1 && member.Raft.State() != raft.Shutdown; time.Sleep(twinInterval) {
		peers := askKin(member, member.View().LeaderAddress).Peers
		twin := findTwin(member, identity, peers)
		if twin != "" && giveWay {
			front.replica.fatal(fmt.Errorf("%s was also restored or recovered from this data, which would make two clusters: "+
				"keep the data directory of one node, and start the others with empty ones", twin))
			return
		}
		giveWay = twin != ""
	}
}

func findTwin(member *consensus.Member, self store.Identity, peers []string) string {
	for _, address := range peers {
		if other := askKin(member, address); other.Cluster != self.Cluster && rebuild.Origin(other.Founders) == rebuild.Origin(self.Founders) {
			return address
		}
	}
	return ""
}

// kin is part of the status that a node tells any peer.
type kin struct {
	Cluster  uint64         `json:"cluster"`
	Peers    []string       `json:"peers"`
	Founders []store.Member `json:"founders"`
}

// askKin returns nothing for a node that does not answer.
func askKin(member *consensus.Member, address string) (answer kin) {
	ctx, cancel := context.WithTimeout(context.Background(), twinInterval)
	defer cancel()
	if body, err := member.Port.Call(ctx, address, json.RawMessage("{}")); err != nil || json.Unmarshal(body, &answer) != nil {
		return kin{}
	}
	return answer
}
