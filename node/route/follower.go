package route

import (
	"raftlist/fsm/entry"
	"raftlist/node/link"
	"raftlist/node/read"
	"raftlist/node/write/outbox"
	"raftlist/transport/peer"
)

// followerEnd takes the leader's messages from one link.
type followerEnd struct {
	outbox *outbox.Outbox
	reads  *read.Follower
	// stored takes word that the leader has an entry on disk.
	stored func(link.Position)
}

func (f followerEnd) receive(conn *peer.Link) {
	for {
		if kind, payload, err := conn.Receive(); err != nil || !f.handle(kind, payload) {
			return
		}
	}
}

// handle reports whether the link can go on.
func (f followerEnd) handle(kind byte, payload []byte) (ok bool) {
	switch kind {
	case link.Outcome:
		if outcome, err := entry.DecodeOutcome(payload); err == nil {
			f.outbox.Finish(outcome)
			return true
		}
	case link.Hint:
		if last, err := link.DecodeID[entry.BatchID](payload); err == nil {
			f.outbox.Wake(last)
			return true
		}
	case link.Window:
		if len(payload) == 1 {
			f.outbox.SetWindow(int(payload[0]))
			return true
		}
	case link.Stored:
		if position, err := link.DecodeID[link.Position](payload); err == nil {
			f.stored(position)
			return true
		}
	case link.QueryOutcome:
		if outcome, err := entry.DecodeOutcome(payload); err == nil {
			f.reads.Answered(outcome)
			return true
		}
	case link.Probe:
		probe, err := link.DecodeID[link.ProbeID](payload)
		return err == nil && f.reads.Probed(probe) == nil
	}
	return false
}
