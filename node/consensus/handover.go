package consensus

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
)

const handOverTimeout = time.Second

// HandOver passes the leadership, if this node has it, to the most advanced voter that
// answers. Only Close may follow: after an interrupted transfer Raft can refuse all writes.
func (m *Module) HandOver(ctx context.Context) error {
	view, electorate := m.View(), votersOf(m.Raft)
	if !view.Leading || len(electorate) == 1 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, handOverTimeout)
	defer cancel()
	// Left to itself, Raft would also pick a dead voter whose log is complete.
	witnesses := electorate.canvass(ctx, m.Port, view.Leader, reign{view.Leader, view.LeaderAddress, view.Term})
	if len(witnesses) == 0 {
		return errors.New("no other voter answers")
	}
	heir := slices.MaxFunc(witnesses, compareWitnesses).node
	return await(ctx, func() raft.Future {
		return m.Raft.LeadershipTransferToServer(hraft.ServerID(heir), raft.ServerAddress(electorate[heir]))
	})
}
