package resp

import (
	"fmt"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/shard"
)

// notRunError is the error for the round's next op, if that did not run.
//
// A node that is cut off sends cluster-mode clients on with MOVED. After CLUSTERDOWN or a
// closed connection, go-redis would return to the same node for up to a minute.
func (p *pipeline) notRunError() string {
	if p.handle.shard == nil {
		return errNotRun
	}
	var reader entry.OpReader
	op, _ := reader.Next(p.round.rest())
	key, routed := p.table.FirstKey(op.Commands)
	other, found := p.handle.shard.Topology().Detour(p.handle.id)
	if !routed || !found {
		return errNotRun
	}
	return fmt.Sprintf("MOVED %d %s", shard.Slot(key), other.Address)
}
