package fsm

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

var hashCommands []*Command

func decodeHash(*codec.Reader) keyspace.Value { return nil }
