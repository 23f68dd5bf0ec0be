package keyspace

// Loose is a value that keeps memory which it has outgrown, to be quick when it grows again.
type Loose interface {
	// Tighten gives that back, if it is much. A busy value may keep a few chunks' worth. No command can see the change.
	Tighten(busy bool)
}

// looseItems is the few that were edited of late. Their spare memory hardly matters, and a busy queue is about to use it.
type looseItems struct {
	ring [128]*Item
	next uint8
}

// add takes an item that no snapshot shares, and tightens the one that came longest ago.
func (l *looseItems) add(item *Item) {
	value, ok := item.Value.(Loose)
	if !ok {
		return
	}
	if value.Tighten(true); item.loose {
		return
	}
	place := &l.ring[int(l.next)%len(l.ring)]
	tighten(*place)
	*place, item.loose = item, true
	l.next++
}

// tightenAll comes before a snapshot shares the items, and keeps none of a flushed database alive.
func (l *looseItems) tightenAll() {
	for _, item := range l.ring {
		tighten(item)
	}
	clear(l.ring[:])
}

// tighten takes nil too, and an item whose value is gone.
func tighten(item *Item) {
	if item == nil {
		return
	}
	if value, ok := item.Value.(Loose); ok {
		value.Tighten(false)
	}
	item.loose = false
}
