package hash

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
	"raftlist/fsm/undo"
)

// Kind is the number by which snapshots know a hash.
const Kind keyspace.Kind = 4

// fieldCost is charged for each field, beside its name and value.
const fieldCost = 88

// hashValue is a hash.
type hashValue struct {
	*hashtable.Map[string]
	textBytes int64
	log       *undo.Log
}

func newHash() *hashValue { return &hashValue{Map: hashtable.New[string]()} }

func decodeHash(r *codec.Reader) keyspace.Value {
	hash := newHash()
	for range r.Each {
		field := r.Text()
		r.Require(hash.put(field, r.Bytes()), "hash field")
	}
	r.Require(hash.Len() > 0, "hash")
	return hash
}

func (h *hashValue) Kind() keyspace.Kind { return Kind }

func (h *hashValue) TypeName() string { return "hash" }
func (h *hashValue) Bytes() int64 {
	return collection.TableCost + int64(h.Len())*fieldCost + h.textBytes
}

func (h *hashValue) Clone() keyspace.Value {
	return &hashValue{Map: h.Map.Clone(), textBytes: h.textBytes}
}

func (h *hashValue) Record(log *undo.Log) { h.log = log }

func (h *hashValue) Encode(w *codec.Writer) {
	w.Count(h.Len())
	for field, value := range h.All {
		w.Text(field)
		w.Text(value)
	}
}

// put copies the field and its value, into one allocation.
func (h *hashValue) put(field string, value []byte) (added bool) {
	both := command.BorrowText(append(append(make([]byte, 0, len(field)+len(value)), field...), value...))
	old, replaced := h.Set(both[:len(field)], both[len(field):])
	if h.textBytes += int64(len(both)); replaced {
		h.textBytes -= int64(len(field) + len(old))
	}
	if h.log != nil {
		h.note(both[:len(field)], old, replaced)
	}
	return !replaced
}

func (h *hashValue) remove(field string) {
	if field, old, found := h.Take(field); found {
		if h.textBytes -= int64(len(field) + len(old)); h.log != nil {
			h.note(field, old, true)
		}
	}
}

func (h *hashValue) note(field, old string, existed bool) {
	if existed {
		h.log.Add(undo.Change{Target: h, Name: field, Text: old, Index: 1}, len(field)+len(old))
	} else {
		h.log.Add(undo.Change{Target: h, Name: field}, 0)
	}
}

func (h *hashValue) Revert(change *undo.Change) {
	if existed := change.Index != 0; existed {
		h.put(change.Name, undo.Read(change.Text))
	} else {
		h.remove(change.Name)
	}
}

// hashOf returns an item's hash. Change it only after Edit.
func hashOf(item *keyspace.Item) *hashValue { return item.Value.(*hashValue) }

func fieldsOf(item *keyspace.Item) *hashtable.Map[string] { return hashOf(item).Map }

// fieldOf returns the value of a field. A nil item has none.
func fieldOf(item *keyspace.Item, field []byte) (value string, found bool) {
	if item == nil {
		return "", false
	}
	return hashOf(item).Get(command.BorrowText(field))
}

func inHash(item *keyspace.Item, field []byte) bool {
	_, found := fieldOf(item, field)
	return found
}

// editHash returns the hash at the command's key, ready to change. For a nil item it makes an empty one.
func editHash(c *command.Call, item *keyspace.Item) *hashValue {
	if item == nil {
		return hashOf(c.Put(c.Key(c.Args[1]), newHash()))
	}
	return hashOf(c.Keys.Edit(item))
}
