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
)

// ProbeID tells a leader's probes apart.
type ProbeID struct{ Term, Seq uint64 }

// EncodeID returns the payload of a message that holds only an id.
func EncodeID[ID entry.BatchID | ProbeID](id ID) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, id) // Fails only for types of no fixed size.
	return encoded
}

// DecodeID is the inverse of EncodeID.
func DecodeID[ID entry.BatchID | ProbeID](encoded []byte) (id ID, err error) {
	_, err = binary.Decode(encoded, binary.BigEndian, &id)
	return id, err
}
