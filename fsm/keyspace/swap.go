package keyspace

// Swap names two databases that exchange their keys.
type Swap struct{ A, B int }

// Has reports whether a database is one of the two.
func (s Swap) Has(db int) bool { return db == s.A || db == s.B }

// Of returns where a database's keys are afterwards.
func (s Swap) Of(db int) int {
	if s.Has(db) {
		return s.A + s.B - db
	}
	return db
}

// Swap exchanges two settled databases without telling the observer. Its time does not
// depend on their size, since each item learns of its new database when it is next found.
func (k *Keyspace) Swap(swap Swap) {
	k.databases[swap.A], k.databases[swap.B], k.recent = k.databases[swap.B], k.databases[swap.A], nil
	if k.log != nil {
		k.noteSwap(swap)
	}
}

// foundIn is for every item that is taken from a database's table. No snapshot reads an item's Key, so a shared one may change too.
func (i *Item) foundIn(db int) *Item {
	if i.DB != db {
		i.DB = db
	}
	return i
}

// noteSwap moves what was recorded along with the keys. So End brings them back where they are by then, and the log swaps back.
func (k *Keyspace) noteSwap(swap Swap) {
	const stepsEach = 8
	k.log.Steps += stepsEach * (len(k.created) + len(k.saved) + len(k.flushed))
	k.log.AddFunc(func() { k.Swap(swap) }, 0)
	for _, item := range k.created {
		item.DB = swap.Of(item.DB)
	}
	for i := range k.saved {
		s := &k.saved[i]
		if s.was.DB = swap.Of(s.was.DB); s.item != nil {
			s.item.DB = swap.Of(s.item.DB)
		}
	}
	flushed := make(map[int]database, len(k.flushed))
	for db, was := range k.flushed {
		flushed[swap.Of(db)] = was
	}
	k.flushed = flushed
}
