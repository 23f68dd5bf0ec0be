package keyspace

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
	"raftlist/fsm/hashtable"
)

// Frozen is the keyspace at one moment. It may be read while the keyspace changes.
type Frozen [entry.Databases]*hashtable.Map[*Item]

// Freeze takes constant time: tables and items are copied when next changed.
func (k *Keyspace) Freeze() (frozen Frozen) {
	k.loose.tightenAll()
	k.generation++
	for db := range k.databases {
		frozen[db] = k.databases[db].items.Clone()
	}
	return frozen
}

// Encode writes a key's database and name.
func (k Key) Encode(w *codec.Writer) {
	w.Count(k.DB)
	w.Text(k.Name)
}

// DecodeKey reads what Key.Encode wrote.
func DecodeKey(r *codec.Reader) Key { return Key{DB: r.Below(entry.Databases), Name: r.Text()} }

// Encode writes every key.
func (f *Frozen) Encode(w *codec.Writer) {
	for _, items := range f {
		w.Count(items.Len())
		for name, item := range items.All {
			w.Text(name)
			w.Int(item.expiresAt)
			w.Uint(uint64(item.Value.Kind()))
			item.Value.Encode(w)
		}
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
