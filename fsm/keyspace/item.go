package keyspace

import (
	"strings"

	"raftlist/fsm/codec"
	"raftlist/fsm/undo"
)

// Kind numbers a type of value, counting from 1. Each type declares its own, and snapshots store it.
type Kind uint8

// Value is what a key holds.
type Value interface {
	Kind() Kind
	// TypeName is the name that TYPE gives.
	TypeName() string
	// Len is the number of elements, 1 for a string. A key whose value has none is removed, unless that is Lasting.
	Len() int
	// Bytes is the size that the value's charges start from. It depends on content alone, never on layout.
	Bytes() int64
	// Clone returns a copy to change while a snapshot reads the original.
	Clone() Value
	// Encode writes the value. Equal content gives equal bytes.
	Encode(*codec.Writer)
	// Record has the value add each of its changes to a log from now on, or to none if that is nil.
	Record(*undo.Log)
}

// Lasting is a value that keeps its key when it has no elements.
type Lasting interface {
	Value
	Lasts()
}

func isSpent(v Value) bool {
	if v.Len() > 0 {
		return false
	}
	_, lasts := v.(Lasting)
	return !lasts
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
	charged    Size
	generation uint32
	// place is 0 unless a recording knows the item. It is then saved, or its place among those created, counting from 1.
	place int32
	// loose says that looseItems has it.
	loose bool
}

// ItemCost is charged for each key, beside its name and value.
const ItemCost = 160

// Len is the number of elements in the value, and 0 for a nil item.
func (i *Item) Len() int {
	if i == nil {
		return 0
	}
	return i.Value.Len()
}

// ExpiresAt is the last Unix millisecond of the key's life, or 0 if it has no expiry.
func (i *Item) ExpiresAt() int64 { return i.expiresAt }

// Expired reports whether the key's life ended before now.
func (i *Item) Expired(now int64) bool { return i.expiresAt != 0 && i.expiresAt < now }

// Cost is the whole size of the key and its value, wherever that is kept.
func (i *Item) Cost() int64 { return ItemCost + int64(len(i.Name)) + i.Value.Bytes() }
