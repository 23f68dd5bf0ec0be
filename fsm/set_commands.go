package fsm

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

var setCommands []*Command

func decodeSet(*codec.Reader) keyspace.Value { return nil }
