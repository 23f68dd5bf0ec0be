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

// request is a control call: an application, an inquiry, a removal, or else a question for the status.
type request struct {
	Application *application `json:"application,omitempty"`
	Inquiry     *inquiry     `json:"inquiry,omitempty"`
	Removal     *removal     `json:"removal,omitempty"`
	// Sightings may come with a question for the status.
	Sightings *sightings `json:"sightings,omitempty"`
	// Referred may too. It is the host of a client that the caller is sending to this node.
	Referred netip.Addr `json:"referred,omitzero"`
}

// inquiry asks a voter for its testimony.
type inquiry struct {
	Witness uint64 `json:"witness"` // another node may have taken the voter's address
	Reign   reign  `json:"reign"`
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
}

// desk answers control calls, from before the node has a cluster.
type desk struct {
	config     Config
	watch      *rollbackWatch
	referrals  referrals
	admissions atomic.Pointer[admissions] // set once Raft runs
	succession atomic.Pointer[succession] // set before admissions
}

func (d *desk) answer(ctx context.Context, caller peer.Caller, body json.RawMessage) (json.RawMessage, error) {
	var asked request
	if err := json.Unmarshal(body, &asked); err != nil {
		return nil, err
	}
	admissions := d.admissions.Load()
	identity := d.config.Dir.Identity()
	if asked.Sightings != nil && caller.Cluster == identity.Cluster {
		if err := d.watch.hear(caller, *asked.Sightings); err != nil {
			return nil, err
		}
	}
	if asked.Referred.IsValid() && caller.Cluster == identity.Cluster {
		d.referrals.hear(asked.Referred)
	}
	if asked == (request{Sightings: asked.Sightings, Referred: asked.Referred}) {
		answer := status{
			Node: identity.Node, Cluster: identity.Cluster, Founders: identity.Founders,
			Address: d.config.Address, Peers: d.config.Peers, Running: admissions != nil,
			Version: identity.Version, Supports: entry.Newest,
		}
		if admissions != nil {
			leader, _ := admissions.raft.LeaderWithID()
			answer.Leader = string(leader)
			answer.Leading, answer.Applied = admissions.raft.State() == raft.Leader, admissions.raft.AppliedIndex()
		}
		return json.Marshal(answer)
	}
	if admissions == nil || caller.Cluster != identity.Cluster {
		return nil, errors.New("it does not run this cluster")
	}
	if asked.Inquiry != nil {
		if asked.Inquiry.Witness != identity.Node {
			return nil, errors.New("it is another node")
		}
		return json.Marshal(d.succession.Load().testify(ctx, asked.Inquiry.Reign))
	}
	var decided decision
	var err error
	if asked.Removal != nil {
		decided, err = admissions.remove(ctx, asked.Removal.Node)
	} else {
		decided, err = admissions.decide(ctx, caller, *asked.Application)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(decided)
}

func call[Answer status | decision | testimony](ctx context.Context, port *peer.Port, address string, asked request) (answer Answer, err error) {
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

// survey asks all the addresses at once, and reports in their order.
func survey(ctx context.Context, port *peer.Port, addresses []string) []report {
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
