package consensus

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/node/store"
	"raftlist/transport/peer"
)

const statusTimeout = time.Second

// request is a control call: a join, a poll, a removal, or else a question for the status.
// Here and in its parts, the JSON names belong to the peer protocol and cannot change.
type request struct {
	Join    *joinRequest `json:"application,omitempty"`
	Poll    *pollRequest `json:"inquiry,omitempty"`
	Removal *removal     `json:"removal,omitempty"`
	// Stamps may come with a question for the status.
	Stamps *memberStamps `json:"sightings,omitempty"`
	// Client may too. It is the host of a client that the caller is sending to this node.
	Client netip.Addr `json:"referred,omitzero"`
}

// status is what a node tells anyone who asks.
type status struct {
	Node     uint64         `json:"node"`
	Cluster  uint64         `json:"cluster"` // 0: the node is empty
	Address  string         `json:"address"`
	Peers    []string       `json:"peers"`
	Founders []store.Member `json:"founders"`
	Running  bool           `json:"running"`
	Leader   string         `json:"leader"` // an address, if one is known
	Leading  bool           `json:"leading"`
	Applied  uint64         `json:"applied"`
	// Version is the cluster's, and Supports the newest that the node can run.
	Version  entry.Version `json:"version"`
	Supports entry.Version `json:"supports"`
	// ClusterPort is absent if the node has none. Nodes that know nothing of such ports ignore it.
	ClusterPort ClusterPort `json:"cluster_port,omitzero"`
	// DiskBytes is absent in a cluster of version 1.
	DiskBytes int64 `json:"disk_bytes,omitzero"`
}

// ClusterPort is where a node takes cluster-mode clients, and whether it can run their commands just now.
type ClusterPort struct {
	Host    string `json:"host"`
	Port    uint16 `json:"port"`
	Serving bool   `json:"serving"`
}

// controlHandler answers control calls, from before the node has a cluster.
type controlHandler struct {
	config        Config
	watch         *rollbackWatch
	announcements announcements
	membership    atomic.Pointer[membership] // set once Raft runs
	failover      atomic.Pointer[failover]   // set before membership
}

func (h *controlHandler) answer(ctx context.Context, caller peer.Caller, body json.RawMessage) (json.RawMessage, error) {
	var asked request
	if err := json.Unmarshal(body, &asked); err != nil {
		return nil, err
	}
	membership := h.membership.Load()
	identity := h.config.Dir.Identity()
	if asked.Stamps != nil && caller.Cluster == identity.Cluster {
		if err := h.watch.hear(caller, *asked.Stamps); err != nil {
			return nil, err
		}
	}
	if asked.Client.IsValid() && caller.Cluster == identity.Cluster {
		h.announcements.hear(asked.Client)
	}
	if asked == (request{Stamps: asked.Stamps, Client: asked.Client}) {
		answer := status{
			Node: identity.Node, Cluster: identity.Cluster, Founders: identity.Founders,
			Address: h.config.Address, Peers: h.config.Peers, Running: membership != nil,
			Version: identity.Version, Supports: entry.Newest, ClusterPort: h.config.ClusterPort(),
		}
		if identity.Cluster == 0 || identity.Version > entry.Oldest {
			answer.DiskBytes = h.config.DiskBytes
		}
		if membership != nil {
			leader, _ := membership.raft.LeaderWithID()
			answer.Leader = string(leader)
			answer.Leading, answer.Applied = membership.raft.State() == raft.Leader, membership.raft.AppliedIndex()
		}
		return json.Marshal(answer)
	}
	if membership == nil || caller.Cluster != identity.Cluster {
		return nil, errors.New("it does not run this cluster")
	}
	if asked.Poll != nil {
		if asked.Poll.Voter != identity.Node {
			return nil, errors.New("it is another node")
		}
		return json.Marshal(h.failover.Load().answerPoll(ctx, asked.Poll.Leadership))
	}
	var decided changeReply
	var err error
	if asked.Removal != nil {
		decided, err = membership.remove(ctx, asked.Removal.Node)
	} else {
		decided, err = membership.decide(ctx, caller, *asked.Join)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(decided)
}

// announcements passes on the word of other members that they have sent a client here.
type announcements struct {
	expect atomic.Pointer[func(client netip.Addr)]
}

func (a *announcements) hear(client netip.Addr) {
	if expect := a.expect.Load(); expect != nil {
		(*expect)(client)
	}
}

func call[Answer status | changeReply | pollReply](ctx context.Context, port *peer.Port, address string, asked request) (answer Answer, err error) {
	body, err := json.Marshal(asked)
	if err != nil {
		return answer, err
	}
	if body, err = port.Call(ctx, address, body); err != nil {
		return answer, err
	}
	err = json.Unmarshal(body, &answer)
	return answer, err
}

func askStatus(ctx context.Context, port *peer.Port, address string) (status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	answer, err := call[status](ctx, port, address, request{})
	answer.Supports = max(answer.Supports, entry.Oldest)
	return answer, err
}

// report is the outcome of asking one address for its status.
type report struct {
	asked string
	status
	err error
}

// askAll asks all the addresses at once, and reports in their order.
func askAll(ctx context.Context, port *peer.Port, addresses []string) []report {
	reports := make([]report, len(addresses))
	var asking sync.WaitGroup
	for i, address := range addresses {
		asking.Go(func() {
			answer, err := askStatus(ctx, port, address)
			reports[i] = report{address, answer, err}
		})
	}
	asking.Wait()
	return reports
}
