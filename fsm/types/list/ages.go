package list

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
	"raftlist/fsm/types/list/timeline"
)

// Elements enter and leave a list through this file, so that its timeline hears of each in the versions that keep one.

// TimelineOf returns that of an item's list.
func TimelineOf(item *keyspace.Item) *timeline.Timeline { return &item.Value.(*listValue).timeline }

// Adopt starts the timeline of a new value, if that is a list.
func Adopt(c *command.Call, value keyspace.Value) {
	if l, ok := value.(*listValue); ok && l.Len() > 0 {
		l.entered(c, deque.Right, 0, l.Len())
	}
}

// Entered follows the insertion of count elements into a list that is being edited, depth elements in from an end.
func Entered(c *command.Call, item *keyspace.Item, end deque.End, depth, count int) {
	if l := item.Value.(*listValue); !l.timeline.Extend(end, depth, count, c.Now) {
		l.entered(c, end, depth, count)
	}
}

func (l *listValue) entered(c *command.Call, end deque.End, depth, count int) {
	if c.SteersQueues() {
		c.Weigh(l.timeline.Insert(end, depth, count, l.Len()-count, c.Now))
	}
}

// Trim is Deque.Trim for a list that is being edited.
func Trim(c *command.Call, item *keyspace.Item, end deque.End, count int, untag func(tag uint64)) {
	item.Value.(*listValue).trim(c, end, count, untag)
}

func (l *listValue) trim(c *command.Call, end deque.End, count int, untag func(tag uint64)) {
	if c.SteersQueues() {
		l.timeline.Trim(end, count, l.Len())
	}
	l.Trim(end, count, untag)
}

// Remove is Deque.Remove for a list that is being edited.
func Remove(c *command.Call, item *keyspace.Item, index int) (value []byte, tag uint64) {
	l := item.Value.(*listValue)
	if c.SteersQueues() {
		c.Weigh(l.timeline.Remove(deque.Left, []int{index}, l.Len()))
	}
	return l.Remove(index)
}

// removeEqual tells the timeline in batches, since there may be too many elements to list.
func (l *listValue) removeEqual(c *command.Call, from deque.End, index int, sought *deque.Sought, limit int, untag func(tag uint64)) int {
	if !c.SteersQueues() {
		return l.RemoveEqual(from, index, sought, limit, untag)
	}
	const batch = 64
	var depths [batch]int
	length, told, count := l.Len(), 0, 0
	tell := func() {
		c.Weigh(l.timeline.Remove(from, depths[:count], length-told))
		told, count = told+count, 0
	}
	hearing := *sought
	hearing.Removing = func(index int) {
		depths[count] = from.Index(index, length) - told
		if count++; count == batch {
			tell()
		}
	}
	l.RemoveEqual(from, index, &hearing, limit, untag)
	tell()
	sought.Steps, sought.Bytes = hearing.Steps, hearing.Bytes
	return told
}
