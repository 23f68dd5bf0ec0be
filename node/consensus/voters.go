package consensus

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

// stragglerTime is how long a canvass waits for the rest once most voters have answered.
const stragglerTime = 20 * time.Millisecond

// logPosition is where a log ends.
type logPosition struct {
	Term  uint64 `json:"term"`
	Index uint64 `json:"index"`
}

func comparePositions(a, b logPosition) int {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Index, b.Index))
}

// lastPosition reads Raft's statistics, the one place where it shows the last entry's term.
func lastPosition(r *raft.Raft) logPosition {
	stats := r.Stats()
	read := func(of string) (p logPosition) {
		p.Term, _ = strconv.ParseUint(stats[of+"_term"], 10, 64)
		p.Index, _ = strconv.ParseUint(stats[of+"_index"], 10, 64)
		return p
	}
	return slices.MaxFunc([]logPosition{read("last_log"), read("last_snapshot")}, comparePositions)
}

// witness is a voter that has answered.
type witness struct {
	node uint64
	testimony
}

// compareWitnesses ranks would-be leaders alike on every node: by log, then by id.
func compareWitnesses(a, b witness) int {
	return cmp.Or(comparePositions(a.Log, b.Log), cmp.Compare(a.node, b.node))
}

// voters has the address of each voter.
type voters map[uint64]string

func votersOf(r *raft.Raft) voters {
	v := voters{}
	for _, server := range r.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			v[hraft.NodeID(server.ID)] = string(server.Address)
		}
	}
	return v
}

// Voters returns how many members have a vote.
func (m *Module) Voters() int { return len(votersOf(m.Raft)) }

// IsMajority reports whether most voters are among the nodes.
func (m *Module) IsMajority(nodes []uint64) bool {
	voters, among := 0, 0
	for _, server := range m.Raft.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			if voters++; slices.Contains(nodes, hraft.NodeID(server.ID)) {
				among++
			}
		}
	}
	return among > voters/2
}

func (v voters) has(node uint64) bool { return v[node] != "" }
func (v voters) majority() int        { return len(v)/2 + 1 }

// canvass asks the voters other than this node and the leader about a reign. Frozen ones do not hold it up.
func (v voters) canvass(ctx context.Context, port *peer.Port, self uint64, r reign) (witnesses []witness) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var mu sync.Mutex
	var asking sync.WaitGroup
	for node, address := range v {
		if node == self || node == r.Leader {
			continue
		}
		asking.Go(func() {
			answer, err := call[testimony](ctx, port, address, request{Inquiry: &inquiry{Witness: node, Reign: r}})
			if err != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if witnesses = append(witnesses, witness{node, answer}); len(witnesses)+1 == v.majority() {
				time.AfterFunc(stragglerTime, cancel)
			}
		})
	}
	asking.Wait()
	return witnesses
}
