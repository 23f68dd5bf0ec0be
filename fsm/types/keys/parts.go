package keys

import (
	"iter"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
)

// Parts are what the commands need of the machine, beside the keyspace.
type Parts struct {
	Queues  Queues
	Watches Watches
	Lines   Lines
	// Decode reads what a value of any kind has encoded.
	Decode  func(keyspace.Kind, *codec.Reader) keyspace.Value
	NewList func(*deque.Deque) keyspace.Value
}

type handlers struct{ Parts }

// Queues is what lists have beside their elements. It goes or changes with their keys.
type Queues interface {
	// Drop forgets all that a key has there.
	Drop(keyspace.Key)
	// Detach ends what a key's queue knows of its list, which is about to be renamed or replaced.
	Detach(*command.Call, keyspace.Key)
	// Adopt is given a value that was made whole, before it is stored.
	Adopt(*command.Call, keyspace.Value)
	// Admits reports whether a key's policy allows a value in place of its own, and answers with an error if not.
	Admits(*command.Call, keyspace.Key, keyspace.Value) bool
	Flush(c *command.Call, db int)
	Swap(*command.Call, keyspace.Swap)
	BytesOf(keyspace.Key) int64
}

// Watches must hear of a flush or swap beforehand, since the keyspace reports none of its keys.
type Watches interface {
	Flush(c *command.Call, db int)
	Swap(*command.Call, keyspace.Swap)
}

// Lines are the waiters, which must hear of it too.
type Lines interface {
	TouchDatabase(c *command.Call, db int)
}

// What SORT and OBJECT read of each type. This package imports none of them.
type (
	stringValue interface{ Text() string }
	listValue   interface {
		Walk(from deque.End, skip, count int) iter.Seq2[int, []byte]
		SealableBytes() int64
		ValueBytes(index, count int) int64
	}
	hashValue interface {
		Get(field string) (value string, found bool)
		All(yield func(field, value string) bool)
	}
	// setValue is a set or a sorted set.
	setValue interface {
		Members(first, count int, reverse bool) iter.Seq[string]
	}
)

func isSortedSet(value keyspace.Value) bool { return value.TypeName() == "zset" }
