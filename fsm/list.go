package fsm

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

var listCommands, stringCommands, keyCommands []*Command

func decodeList(*codec.Reader) keyspace.Value   { return nil }
func decodeString(*codec.Reader) keyspace.Value { return nil }
