package list

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
	"raftlist/fsm/types/list/timeline"
	"raftlist/fsm/undo"
)

// Kind is the number by which snapshots know a list.
const Kind keyspace.Kind = 2

// listValue is a list as the keyspace holds it. Encode writes the elements alone; snapshots have the timelines apart.
type listValue struct {
	deque.Deque
	timeline timeline.Timeline
}

func (*listValue) Kind() keyspace.Kind { return Kind }

func (*listValue) TypeName() string { return "list" }

// Available implements wait.Awaitable.
func (l *listValue) Available() int { return l.Len() }

func (l *listValue) Bytes() int64 { return l.Deque.Bytes() + l.timeline.Bytes() }

// SealableBytes implements keyspace.Sealable.
func (l *listValue) SealableBytes() int64 { return l.Deque.Bytes() }

func (l *listValue) Clone() keyspace.Value { return &listValue{*l.Deque.Clone(), l.timeline.Clone()} }

func (l *listValue) Record(log *undo.Log) {
	l.Deque.Record(log)
	l.timeline.Record(log)
}

func decodeList(r *codec.Reader) keyspace.Value { return New(deque.Decode(r)) }

// New returns a value that takes over some elements.
func New(elements *deque.Deque) keyspace.Value { return &listValue{Deque: *elements} }

// Of returns an item's list for reading. Change it only after Edit.
func Of(item *keyspace.Item) *deque.Deque { return &item.Value.(*listValue).Deque }

// Find returns the item at a key, or nil. It answers with an error if that is not a list.
func Find(c *command.Call, name []byte) (item *keyspace.Item, ok bool) {
	return c.FindKind(name, Kind)
}

// Edit returns the item to add elements to. A nil item is created under key.
func Edit(c *command.Call, key keyspace.Key, item *keyspace.Item) *keyspace.Item {
	if item == nil {
		return c.Put(key.Clone(), &listValue{})
	}
	return c.Keys.Edit(item)
}

// Add adds each value in turn, depth elements in from an end, and returns the new length.
func Add(c *command.Call, name []byte, item *keyspace.Item, end deque.End, depth int, values [][]byte) (length int) {
	list := Edit(c, c.BorrowKey(name), item).Value.(*listValue)
	for _, value := range values {
		list.Insert(end, depth, value, 0)
	}
	if !list.timeline.Extend(end, depth, len(values), c.Now) {
		list.entered(c, end, depth, len(values))
	}
	return list.Len()
}

// removeElements is the one way that a command removes or overwrites elements.
// The removal must give untag the tag of each; a tag of 0 is none.
func (h *handlers) removeElements(c *command.Call, item *keyspace.Item, removal func(list *listValue, untag func(tag uint64))) {
	item = c.Keys.Edit(item)
	list := item.Value.(*listValue)
	length := list.Len()
	removal(list, h.untag)
	h.queues.Removed(c, item, length-list.Len())
}

// trimElements removes count elements at an end.
func (h *handlers) trimElements(c *command.Call, item *keyspace.Item, end deque.End, count int) {
	h.removeElements(c, item, func(list *listValue, untag func(uint64)) { list.trim(c, end, count, untag) })
}
