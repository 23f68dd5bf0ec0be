package keyspace

import (
	"raftlist/fsm/grow"
	"raftlist/fsm/undo"
)

const (
	// savedCost is charged for each saved item, beside its name.
	savedCost = ItemCost
	// What bringing an item back weighs, and its expiry.
	savedSteps, savedExpirySteps = 64, 256
	// keptItems is how much room for items outlasts a recording.
	keptItems = 1024
	// saved is the place of an item whose earlier state is in recording.saved.
	saved = -1
)

// recording is what a keyspace needs to take its changes back. Those within values are in the log.
type recording struct {
	log *undo.Log
	// created are the new items that are still stored. Their values need no recording.
	created []*Item
	saved   []savedItem
	// flushed has each database as it was at its first flush.
	flushed           map[int]database
	expiriesSetBefore int
	expiredBefore     int64
}

type savedItem struct {
	// item is nil unless it was edited, which makes its value record.
	item *Item
	// was has no value if the item is new, and only holds an older one's value.
	was Item
}

// Begin starts recording the changes to a settled keyspace. There must be no Freeze until End.
func (k *Keyspace) Begin(log *undo.Log) {
	k.log, k.expiriesSetBefore, k.expiredBefore = log, k.ExpiriesSet, k.Expired
}

func (k *Keyspace) noteCreation(item *Item) {
	k.created = grow.Append(k.created, item)
	item.place = int32(len(k.created))
}

func (k *Keyspace) noteEdit(item *Item) {
	k.save(savedItem{item, *item}, item.Name)
	item.place = saved
	item.Value.Record(k.log)
}

// noteInheritance is for a new item whose value the log keeps alive.
func (k *Keyspace) noteInheritance(item *Item) {
	k.forgetCreation(item)
	k.save(savedItem{item: item}, item.Name)
	item.place = saved
}

func (k *Keyspace) noteRelease(item *Item) {
	if item.place > 0 {
		k.forgetCreation(item)
		return
	}
	if item.place != saved {
		k.save(savedItem{was: *item}, item.Name)
	}
	if item.Value != nil {
		k.log.Bytes += k.SizeOf(item.Value).Memory
	}
}

func (k *Keyspace) noteFlush(db int) {
	k.log.Bytes += k.databases[db].size.Memory
	if k.flushed == nil {
		k.flushed = map[int]database{}
	}
	if _, again := k.flushed[db]; !again {
		k.flushed[db] = k.databases[db]
	}
}

func (k *Keyspace) save(s savedItem, name string) {
	k.saved = grow.Append(k.saved, s)
	k.log.Bytes += savedCost + int64(len(name))
	if k.log.Steps += savedSteps; s.was.expiresAt != 0 {
		k.log.Steps += savedExpirySteps
	}
}

func (k *Keyspace) forgetCreation(item *Item) {
	last := len(k.created) - 1
	moved := k.created[last]
	k.created[item.place-1], moved.place = moved, item.place
	k.created[last], k.created, item.place = nil, k.created[:last], 0
}

// End ends a recording. If undone, it brings back every key and expiry, without telling the observer.
// Reverting the log afterwards brings back what their values held, and a Settle after that seals it again.
func (k *Keyspace) End(undone bool) {
	if k.stopRecording(); undone {
		k.revert()
	} else if len(k.created)+len(k.saved)+len(k.flushed) > 0 || cap(k.created) > keptItems {
		k.forget()
	}
}

func (k *Keyspace) revert() {
	k.ExpiriesSet, k.Expired = k.expiriesSetBefore, k.expiredBefore
	for db, was := range k.flushed {
		k.size.add(was.size.Less(k.databases[db].size))
		k.databases[db], k.recent = was, nil
	}
	for _, item := range k.created {
		k.removeIfStored(item)
	}
	for i := range k.saved {
		k.removeIfStored(k.saved[i].item)
	}
	for i := range k.saved {
		if was := k.saved[i].was; was.Value != nil {
			if k.restore(&was); k.saved[i].item != nil {
				k.edited = grow.Append(k.edited, &was)
			}
		}
	}
	k.forget()
}

func (k *Keyspace) removeIfStored(item *Item) {
	if item != nil && k.Stored(item.Key) == item {
		k.remove(item.Key)
	}
}

func (k *Keyspace) restore(item *Item) {
	db := &k.databases[item.DB]
	item.loose = false // It is a copy.
	db.items.Set(item.Name, item)
	if item.expiresAt != 0 {
		db.expiries.Add(item.expiresAt, item.Name)
	}
	k.charge(item.DB, item.charged)
}

func (k *Keyspace) stopRecording() {
	k.log = nil
	for _, item := range k.created {
		item.place = 0
	}
	for i := range k.saved {
		if s := &k.saved[i]; s.item != nil {
			if s.item.place = 0; s.was.Value != nil {
				s.was.Value.Record(nil)
			}
		}
	}
}

func (k *Keyspace) forget() {
	k.created, k.saved, k.flushed = emptied(k.created), emptied(k.saved), nil
}

func emptied[T any](items []T) []T {
	if cap(items) > keptItems {
		return nil
	}
	clear(items)
	return items[:0]
}
