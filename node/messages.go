package node

import (
	"encoding/binary"

	"raftlist/fsm/entry"
)

// The messages on a link between a follower and the leader.
const (
	// batchMessage goes to the leader: an encoded batch.
	batchMessage byte = iota + 1
	// outcomeMessage comes back once a new batch is applied: its encoded outcome.
	outcomeMessage
	// hintMessage asks a follower for a batch after the one whose id it holds.
	hintMessage
	// queryMessage goes to the leader: reads, encoded as a batch that never reaches the log.
	// In its id, Boot is the follower's term once the reads had arrived, and Seq numbers the round.
	queryMessage
	// queryOutcomeMessage comes back: an outcome with a run for each read, or with none.
	queryOutcomeMessage
	// probeMessage asks a follower for a vouchMessage, which repeats it if that is still the follower's term.
	probeMessage
	vouchMessage
)

type vouch struct{ Term, Round uint64 }

func encodeFixed[Message entry.BatchID | vouch](message Message) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, message) // Fails only for types of no fixed size.
	return encoded
}

func decodeFixed[Message entry.BatchID | vouch](encoded []byte) (message Message, err error) {
	_, err = binary.Decode(encoded, binary.BigEndian, &message)
	return message, err
}
