// Package link names the messages that a follower and its leader exchange beside Raft's own.
package link

import (
	"encoding/binary"

	"raftlist/fsm/entry"
)

// Conn is one end of a link. Messages arrive in order, or the link fails.
type Conn interface {
	// Peer is the node at the other end.
	Peer() uint64
	// Send never waits for the peer. An error closes the link.
	Send(kind byte, payload []byte) error
	Close() error
}

// The kinds of message.
const (
	// Batch goes to the leader: an encoded batch.
	Batch byte = iota + 1
	// Outcome comes back once a new batch is applied: its encoded outcome.
	Outcome
	// Hint asks a follower for a batch after the one whose id it holds.
	Hint
	// Query goes to the leader: reads, encoded as a batch that never reaches the log.
	// In its id, Boot is the follower's term once the reads had arrived, and Seq numbers the round.
	Query
	// QueryOutcome comes back: an outcome with a run for each read, or with none.
	QueryOutcome
	// Probe asks a follower whether it is still in a term. It holds a ProbeID.
	Probe
	// Confirm says yes, and repeats the ProbeID.
	Confirm
	// Window tells a follower, in one byte, how many batches it may have in flight. It is not sent in version 1.
	Window
	// Stored tells a follower that the leader has an entry of its term on disk, and that the two are a majority.
	// It holds a Position, and is not sent in version 1.
	Stored
)

// ProbeID tells a leader's probes apart.
type ProbeID struct{ Term, Seq uint64 }

// Position names an entry of the log.
type Position struct{ Term, Index uint64 }

// EncodeID returns the payload of a message that holds only an id.
func EncodeID[ID entry.BatchID | ProbeID | Position](id ID) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, id) // Fails only for types of no fixed size.
	return encoded
}

// DecodeID is the inverse of EncodeID.
func DecodeID[ID entry.BatchID | ProbeID | Position](encoded []byte) (id ID, err error) {
	_, err = binary.Decode(encoded, binary.BigEndian, &id)
	return id, err
}
