package keyspace

import (
	"strings"

	"raftlist/fsm/codec"
	"raftlist/fsm/undo"
)

// Kind is a value's type. Snapshots store these numbers.
type Kind uint8

// The kinds of value.
const (
	String Kind = iota + 1
	List
	// Queue is no key's type. It is what a list has beside its elements.
	Queue
	Hash
	Set
	SortedSet
)

// String returns the name that TYPE gives.
func (k Kind) String() string {
	return [...]string{"none", "string", "list", "queue", "hash", "set", "zset"}[k]
}

// Value is what a key holds.
type Value interface {
	Kind() Kind
	// Len is the number of elements, 1 for a string. A key whose value has none is removed.
	Len() int
	// Bytes is the memory that the value is charged for. It depends on content alone, never on layout.
	Bytes() int64
	// Clone returns a copy to change while a snapshot reads the original.
	Clone() Value
	// Encode writes the value. Equal content gives equal bytes.
	Encode(*codec.Writer)
	// Record has the value add each of its changes to a log from now on, or to none if that is nil.
	Record(*undo.Log)
}

// Key names a key in a database.
type Key struct {
	DB   int
	Name string
}

// Clone returns a key that shares no memory with k.
func (k Key) Clone() Key { return Key{k.DB, strings.Clone(k.Name)} }

// Item is a key and its value. Change the value only after Keyspace.Edit.
type Item struct {
	Key
	Value Value

	expiresAt  int64
	charged    int64
	generation uint32
	// place is 0 unless a recording knows the item. It is then saved, or its place among those created, counting from 1.
	place int32
}

// ItemCost is charged for each key, beside its name and value.
const ItemCost = 160

// ExpiresAt is the last Unix millisecond of the key's life, or 0 if it has no expiry.
func (i *Item) ExpiresAt() int64 { return i.expiresAt }

// Expired reports whether the key's life ended before now.
func (i *Item) Expired(now int64) bool { return i.expiresAt != 0 && i.expiresAt < now }

func (i *Item) cost() int64 { return ItemCost + int64(len(i.Name)) + i.Value.Bytes() }
