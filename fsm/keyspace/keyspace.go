// Package keyspace holds the databases: typed values by key, their expiry and their memory use.
package keyspace

import (
	"raftlist/fsm/block"
	"raftlist/fsm/entry"
	"raftlist/fsm/grow"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/timers"
)

type database struct {
	items    *hashtable.Map[*Item]
	expiries timers.Set[string]
	size     Size
}

func newDatabase() database {
	return database{
		items:    hashtable.New[*Item](),
		expiries: timers.New(func(a, b string) bool { return a < b }),
	}
}

// Observer hears of changes as they happen. It must not use the keyspace.
type Observer interface {
	// Changed says that a key was created, edited or replaced, and holds a value of this kind.
	Changed(Key, Kind)
	// Removed says that a key with a value of this kind was deleted or has expired.
	Removed(Key, Kind)
}

// Keyspace is all databases. It is not safe for concurrent use.
type Keyspace struct {
	// ExpiriesSet only rises. It is not part of the state, so only its change means anything.
	ExpiriesSet int
	// Expired counts the keys that Expire has removed. It is no part of the state either, and its reader resets it.
	Expired int64

	databases [entry.Databases]database
	// size is the sum of the databases' own.
	size     Size
	charges  Charges
	observer Observer
	store    block.Store
	// Items of an earlier generation may belong to a snapshot.
	generation uint32
	edited     []*Item
	loose      looseItems
	// recent is a stored item or nil. Pipelines tend to stay on one key.
	recent *Item
	recording
}

// New returns an empty keyspace.
func New(observer Observer) *Keyspace {
	k := &Keyspace{observer: observer}
	for db := range k.databases {
		k.Flush(db)
	}
	return k
}

// Find returns a key's item, or nil. It removes the key if it expired before now.
func (k *Keyspace) Find(key Key, now int64) *Item {
	item := k.Stored(key)
	if item != nil && item.Expired(now) {
		k.Expire(item.Key)
		return nil
	}
	return item
}

// Expire removes a key whose time has come.
func (k *Keyspace) Expire(key Key) {
	k.Expired++
	k.Delete(key)
}

// Peek is Find without any change.
func (k *Keyspace) Peek(key Key, now int64) *Item {
	if item := k.Stored(key); item != nil && !item.Expired(now) {
		return item
	}
	return nil
}

// Stored returns a key's item whether or not it has expired, or nil.
func (k *Keyspace) Stored(key Key) *Item {
	if k.recent != nil && k.recent.Key == key {
		return k.recent
	}
	item, found := k.databases[key.DB].items.Get(key.Name)
	if found {
		k.recent = item.foundIn(key.DB)
	}
	return item
}

// Put gives a key a value and no expiry. The value may be changed until Settle.
func (k *Keyspace) Put(key Key, value Value) *Item {
	item := &Item{Key: key, Value: value, generation: k.generation}
	if old, replaced := k.databases[key.DB].items.Set(key.Name, item); replaced {
		k.release(old.foundIn(key.DB))
	}
	if k.log != nil {
		k.noteCreation(item)
	}
	return k.Edit(item)
}

// Edit counts a stored item as changed and returns the item to use from now
// on. Its value may be changed or replaced until Settle.
func (k *Keyspace) Edit(item *Item) *Item {
	item = k.Amend(item)
	k.observer.Changed(item.Key, item.Value.Kind())
	return item
}

// Amend is Edit without telling the observer, for changes that break no watch.
func (k *Keyspace) Amend(item *Item) *Item {
	if item.generation != k.generation {
		item = k.unshare(item.Key)
	}
	if k.log != nil && item.place == 0 {
		k.noteEdit(item)
	}
	k.edited = grow.Append(k.edited, item)
	return item
}

// unshare looks the key up again, as the caller's item may have been unshared already.
func (k *Keyspace) unshare(key Key) *Item {
	item := k.Stored(key)
	if item.generation == k.generation {
		return item
	}
	own := *item
	own.Value, own.generation = item.Value.Clone(), k.generation
	k.databases[key.DB].items.Set(own.Name, &own)
	k.recent = nil
	return &own
}

// SetExpiry sets what ExpiresAt returns for a stored item.
func (k *Keyspace) SetExpiry(item *Item, at int64) {
	item = k.Edit(item)
	expiries := k.databases[item.DB].expiries
	if item.expiresAt != 0 {
		expiries.Remove(item.expiresAt, item.Name)
	}
	if item.expiresAt = at; at != 0 {
		expiries.Add(at, item.Name)
		k.ExpiriesSet++
	}
}

// Delete removes a key if it is stored.
func (k *Keyspace) Delete(key Key) {
	if item := k.Stored(key); item != nil {
		kind := item.Value.Kind()
		k.remove(key)
		k.observer.Removed(key, kind)
	}
}

// Rename moves a stored item's value and expiry to another key.
func (k *Keyspace) Rename(item *Item, key Key) {
	item = k.Edit(item)
	value, inherited := item.Value, item.place == saved
	item.Value = nil // The value lives on, so a recording is not charged for it.
	k.remove(item.Key)
	renamed := k.Put(key, value)
	if inherited {
		k.noteInheritance(renamed)
	}
	k.SetExpiry(renamed, item.expiresAt)
}

func (k *Keyspace) remove(key Key) {
	if old, found := k.databases[key.DB].items.Delete(key.Name); found {
		k.release(old.foundIn(key.DB))
	}
}

func (k *Keyspace) release(item *Item) {
	if k.log != nil {
		k.noteRelease(item)
	}
	k.recent = nil
	db := &k.databases[item.DB]
	k.charge(item.DB, Size{}.Less(item.charged))
	if item.expiresAt != 0 {
		db.expiries.Remove(item.expiresAt, item.Name)
	}
	if item.generation == k.generation {
		item.Value = nil // Tells Settle that the item is gone.
	}
}

// Settle ends a command: it charges for what was edited and removes what ran empty.
func (k *Keyspace) Settle() {
	for _, item := range k.edited {
		switch {
		case item.Value == nil:
		case isSpent(item.Value):
			k.remove(item.Key)
		default:
			k.recharge(item)
			k.seal(item)
			k.loose.add(item)
		}
	}
	clear(k.edited)
	k.edited = k.edited[:0]
}

// Flush empties a settled database without telling the observer.
func (k *Keyspace) Flush(db int) {
	k.loose.tightenAll()
	if k.log != nil {
		k.noteFlush(db)
	}
	k.size = k.size.Less(k.databases[db].size)
	k.databases[db], k.recent = newDatabase(), nil
}

// Len is the number of keys in a database, and of those with an expiry.
func (k *Keyspace) Len(db int) (keys, expiring int) {
	return k.databases[db].items.Len(), k.databases[db].expiries.Len()
}

// Scan is ScanStored without the keys that have expired.
func (k *Keyspace) Scan(db int, cursor uint64, count int, now int64, visit func(*Item)) (next uint64) {
	return k.ScanStored(db, cursor, count, func(item *Item) {
		if !item.Expired(now) {
			visit(item)
		}
	})
}

// ScanStored visits the next count keys, from cursor on, and returns the
// cursor to go on from, or 0 at the end. The visitor must not change the keyspace.
func (k *Keyspace) ScanStored(db int, cursor uint64, count int, visit func(*Item)) (next uint64) {
	return k.ScanStoredUntil(db, cursor, 0, count, visit)
}

// ScanStoredUntil is ScanStored, but stops before the cursor until, unless that is 0.
func (k *Keyspace) ScanStoredUntil(db int, cursor, until uint64, count int, visit func(*Item)) (next uint64) {
	return k.databases[db].items.ScanUntil(cursor, until, count, func(_ string, item *Item) { visit(item.foundIn(db)) })
}

// StoredAt returns the item at an index below a database's Len, in logarithmic time.
func (k *Keyspace) StoredAt(db, index int) *Item {
	_, item := k.databases[db].items.At(index)
	return item.foundIn(db)
}

// All yields every stored item. The keyspace must not change meanwhile.
func (k *Keyspace) All(yield func(*Item) bool) {
	for db := range k.databases {
		for _, item := range k.databases[db].items.All {
			if !yield(item.foundIn(db)) {
				return
			}
		}
	}
}

// NextExpiry returns the key that expires first and its ExpiresAt, or timers.Never.
func (k *Keyspace) NextExpiry() (at int64, key Key) {
	at = timers.Never
	for db := range k.databases {
		if due, name := k.databases[db].expiries.Next(); due < at {
			at, key = due, Key{db, name}
		}
	}
	return at, key
}
