package queue

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// takeRoom is how much more a key's queue may hold for its consumers.
func (s *store) takeRoom(c *command.Call, key keyspace.Key) int64 {
	var held int64
	if q := s.find(key); q != nil {
		held = q.Bytes()
	}
	return c.TakeRoom(held)
}

// leasable is how many of count elements at an end of a list memory has room to lease.
func (s *store) leasable(c *command.Call, item *keyspace.Item, end deque.End, count int) (fitting int) {
	room, elements := s.takeRoom(c, item.Key), list.Of(item)
	switch largest := min(elements.Bytes(), int64(count-1)*command.MaxElementBytes); {
	case room <= 0:
		return 0
	case largest+int64(count-1)*holdCost < room:
		return count
	}
	for _, value := range elements.Walk(end, 0, count) {
		if fitting++; room <= holdCost+int64(len(value)) {
			break
		}
		room -= holdCost + int64(len(value))
	}
	return fitting
}
