package replica

import (
	"raftlist/fsm/entry"
	"raftlist/node/store"
)

const unknownCommands = "the cluster's log shows commands from this node that it does not know"

// checkOwnBatches stops a node that meets a batch of its own which it does not remember sending.
// The members usually tell it first, but those of the first release cannot.
func (r *Replica) checkOwnBatches(batches []entry.Batch) {
	for i := range batches {
		if batch := &batches[i]; r.config.Outbox.IsForeign(batch) {
			r.stop(r.config.Dir.MarkEarlierCopy(unknownCommands))
		} else {
			r.checkOwnStart(batch.ID)
		}
	}
}

// checkOwnLastBatch does the same for a snapshot, which has only the batch's id.
func (r *Replica) checkOwnLastBatch(id entry.BatchID) {
	if r.config.Outbox.NeverSent(id) {
		r.stop(r.config.Dir.MarkEarlierCopy(unknownCommands))
	} else {
		r.checkOwnStart(id)
	}
}

func (r *Replica) checkOwnStart(id entry.BatchID) {
	if id.Node == r.config.Self && id.Boot != r.config.Boot {
		r.stop(r.config.Dir.CheckStamps("the cluster's log", store.Stamp{Boot: id.Boot}))
	}
}
