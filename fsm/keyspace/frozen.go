package keyspace

import (
	"github.com/tidwall/btree"

	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
)

// Frozen is the keyspace at one moment. It may be read while the keyspace changes.
type Frozen [entry.Databases]*btree.BTreeG[slot]

// Freeze takes constant time: trees and items are copied when next changed.
func (k *Keyspace) Freeze() (frozen Frozen) {
	k.generation++
	for db := range k.databases {
		frozen[db] = k.databases[db].slots.Copy()
	}
	return frozen
}

// Encode writes every key.
func (f *Frozen) Encode(w *codec.Writer) {
	for _, slots := range f {
		w.Count(slots.Len())
		slots.Scan(func(s slot) bool {
			w.Text(s.item.Name)
			w.Int(s.item.expiresAt)
			w.Uint(uint64(s.item.Value.Kind()))
			s.item.Value.Encode(w)
			return true
		})
	}
}

// Decode adds the keys that Encode wrote. decodeValue returns nil for an unknown kind.
func (k *Keyspace) Decode(r *codec.Reader, decodeValue func(Kind, *codec.Reader) Value) {
	for db := range k.databases {
		for range r.Each {
			name, expiresAt := r.Text(), r.Int()
			value := decodeValue(Kind(r.Below(256)), r)
			if r.Require(value != nil, "value type") {
				k.SetExpiry(k.Put(Key{db, name}, value), expiresAt)
				k.Settle()
			}
		}
	}
}
