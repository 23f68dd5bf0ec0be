package fsm

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

// listValue is a list as the keyspace holds it.
type listValue struct{ *deque.Deque }

func (listValue) Kind() keyspace.Kind { return keyspace.List }

func (l listValue) Clone() keyspace.Value { return listValue{l.Deque.Clone()} }

func decodeList(r *codec.Reader) keyspace.Value { return listValue{deque.Decode(r)} }

// listOf returns an item's list for reading. Changes go through editList and removeElements.
func listOf(item *keyspace.Item) *deque.Deque { return item.Value.(listValue).Deque }

// findList returns the item at a key, or nil. It answers with an error if that is not a list.
func (c *call) findList(name []byte) (item *keyspace.Item, ok bool) {
	return c.findKind(name, keyspace.List)
}

// lengthOf is 0 for a missing item.
func lengthOf(item *keyspace.Item) int {
	if item == nil {
		return 0
	}
	return item.Value.Len()
}

// editList returns the item to add elements to. A nil item is created under key.
func (c *call) editList(key keyspace.Key, item *keyspace.Item) *keyspace.Item {
	if item == nil {
		return c.put(key.Clone(), listValue{&deque.Deque{}})
	}
	return c.keys.Edit(item)
}

// addElements adds each value in turn, depth elements in from an end, and returns the new length.
func (c *call) addElements(name []byte, item *keyspace.Item, end deque.End, depth int, values [][]byte) (length int) {
	list := listOf(c.editList(c.borrowKey(name), item))
	for _, value := range values {
		list.Insert(end, depth, value, 0)
	}
	return list.Len()
}

// removeElements is the one way that a command removes or overwrites elements.
// The removal must give untag the tag of each; a tag of 0 is none.
func (c *call) removeElements(item *keyspace.Item, removal func(list *deque.Deque, untag func(tag uint64))) {
	claims := &c.machine.claims
	removal(listOf(c.keys.Edit(item)), claims.note)
	c.unclaim(item.Key, claims.ids)
	claims.ids = nil
}

// removedClaims gathers the reclaim deadlines of the elements that a removal takes.
type removedClaims struct {
	ids []uint64
	// note is add, bound once so that a removal allocates nothing.
	note func(tag uint64)
}

func (r *removedClaims) add(tag uint64) {
	if id, claimed := queue.ClaimOf(tag); claimed {
		r.ids = append(r.ids, id)
	}
}

// trimElements removes count elements at an end.
func (c *call) trimElements(item *keyspace.Item, end deque.End, count int) {
	c.removeElements(item, func(list *deque.Deque, untag func(uint64)) { list.Trim(end, count, untag) })
}

// replyHolds reports whether the reply has room for count elements at an end, and answers with an error
// if not. Dispatch cannot withdraw the reply to a write, so a write that takes many asks first.
func (c *call) replyHolds(list *deque.Deque, end deque.End, count, extraBytesEach int) bool {
	const framingBytes = 16
	room := int64(c.replyLimit-c.out.Size()) - int64(framingBytes+extraBytesEach)*int64(count)
	if count <= 1 || list.Bytes() <= room {
		return true
	}
	for _, value := range list.Walk(end, 0, count) {
		if room -= int64(len(value)); room < 0 {
			c.refuseReply()
			return false
		}
	}
	return true
}
