package consensus

import (
	"cmp"
	"context"
	"sync"
	"time"

	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

// stragglerTime is how long a poll waits for the rest once most voters have answered.
const stragglerTime = 20 * time.Millisecond

// leadership names the leader of one term.
type leadership struct {
	Leader  uint64 `json:"leader"`
	Address string `json:"address"`
	Term    uint64 `json:"term"`
}

// pollRequest asks a voter whether it has lost a leader, and where its log ends.
type pollRequest struct {
	Voter      uint64     `json:"witness"` // another node may have taken the voter's address
	Leadership leadership `json:"reign"`
}

// pollReply is a voter's answer to a pollRequest.
type pollReply struct {
	Lost bool           `json:"lost"` // it has lost that leader too
	Term uint64         `json:"term"`
	Log  hraft.Position `json:"log"`
}

// candidate is a voter that has answered a poll, and so could lead.
type candidate struct {
	node uint64
	pollReply
}

// compareCandidates ranks would-be leaders alike on every node: by log, then by id.
func compareCandidates(a, b candidate) int {
	return cmp.Or(a.Log.Compare(b.Log), cmp.Compare(a.node, b.node))
}

// poll asks the voters other than this node and the leader about a leadership. Frozen ones do not hold it up.
func (v voters) poll(ctx context.Context, port *peer.Port, self uint64, l leadership) (candidates []candidate) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var mu sync.Mutex
	var asking sync.WaitGroup
	for node, address := range v {
		if node == self || node == l.Leader {
			continue
		}
		asking.Go(func() {
			answer, err := call[pollReply](ctx, port, address, request{Poll: &pollRequest{Voter: node, Leadership: l}})
			if err != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if candidates = append(candidates, candidate{node, answer}); len(candidates)+1 == v.majority() {
				time.AfterFunc(stragglerTime, cancel)
			}
		})
	}
	asking.Wait()
	return candidates
}
