package fsm

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

var sortedSetCommands []*Command

func decodeSortedSet(*codec.Reader) keyspace.Value { return nil }
