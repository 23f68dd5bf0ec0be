package node

import (
	"raftlist/fsm/entry"
	"raftlist/node/store"
)

const unknownCommands = "the cluster's log shows commands from this node that it does not know"

// checkOwnBatches stops a node that meets a batch of its own which it does not remember sending.
// The members usually tell it first, but those of the first release cannot.
func (r *replica) checkOwnBatches(batches []entry.Batch) {
	for i := range batches {
		if batch := &batches[i]; r.outbox.Disowns(batch) {
			r.stop(r.dir.MarkEarlierCopy(unknownCommands))
		} else {
			r.checkOwnStart(batch.ID)
		}
	}
}

// checkOwnLastBatch does the same for a snapshot, which has only the batch's id.
func (r *replica) checkOwnLastBatch(id entry.BatchID) {
	if r.outbox.NeverSent(id) {
		r.stop(r.dir.MarkEarlierCopy(unknownCommands))
	} else {
		r.checkOwnStart(id)
	}
}

func (r *replica) checkOwnStart(id entry.BatchID) {
	if id.Node != r.self || id.Boot == r.boot {
		return
	}
	if err := r.dir.Confront("the cluster's log", store.Stamp{Boot: id.Boot}); err != nil {
		r.stop(err)
	}
}
