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
)

func encodeHint(last entry.BatchID) []byte {
	hint, _ := binary.Append(nil, binary.BigEndian, last) // Fails only for types of no fixed size.
	return hint
}

func decodeHint(hint []byte) (last entry.BatchID, err error) {
	_, err = binary.Decode(hint, binary.BigEndian, &last)
	return last, err
}
