package route

import (
	"log/slog"

	"raftlist/fsm/entry"
	"raftlist/node/link"
	"raftlist/node/read"
	"raftlist/node/write"
	"raftlist/transport/peer"
)

// leaderEnd takes the messages of followers.
type leaderEnd struct {
	followers *write.Followers
	reads     *read.Leader
	logger    *slog.Logger
}

// accept serves links until there are no more.
func (l leaderEnd) accept(links <-chan *peer.Link) {
	for conn := range links {
		l.followers.Add(conn)
		go l.receive(conn)
	}
}

func (l leaderEnd) receive(conn *peer.Link) {
	defer l.followers.Remove(conn)
	for {
		kind, payload, err := conn.Receive()
		if err != nil {
			return
		}
		round, ok := l.handle(conn, kind, payload)
		if !ok {
			return
		}
		if round != nil {
			round.Serve()
		}
	}
}

// handle returns the round that a query begins, and reports whether the link can go on.
func (l leaderEnd) handle(conn link.Conn, kind byte, payload []byte) (_ *read.Round, ok bool) {
	switch kind {
	case link.Batch:
		batch, ok := l.decode(conn, payload)
		return nil, ok && l.followers.Receive(conn, write.Batch{ID: batch.ID, Ahead: batch.Ahead, Encoded: payload})
	case link.Query:
		if reads, ok := l.decode(conn, payload); ok {
			return l.reads.Begin(conn, reads), true
		}
	case link.Confirm:
		if probe, err := link.DecodeID[link.ProbeID](payload); err == nil && l.followers.Has(conn) {
			l.reads.Confirmed(conn.Peer(), probe)
		}
		return nil, true
	}
	return nil, false
}

// decode keeps a damaged batch out of the log, where every node would stop at it.
func (l leaderEnd) decode(conn link.Conn, encoded []byte) (_ entry.Batch, ok bool) {
	batch, err := entry.DecodeBatch(encoded)
	if err != nil {
		l.logger.Warn("refusing a forwarded batch", "error", err)
	}
	return batch, err == nil && batch.ID.Node == conn.Peer()
}
