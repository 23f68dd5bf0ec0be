package fsm

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

var listCommands []*Command

func decodeList(*codec.Reader) keyspace.Value   { return nil }
