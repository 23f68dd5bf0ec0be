package keyspace

import "raftlist/fsm/block"

// Sealable is a value that can keep most of itself in blocks.
type Sealable interface {
	Value
	// SealableBytes is the part of Bytes that blocks can hold.
	SealableBytes() int64
	// Seal moves all but a few blocks' worth into blocks of about so many bytes, unless block.CanWait. It
	// changes nothing that a command could see, and is quick if there is nothing to do.
	Seal(store block.Store, blockBytes int)
	// Blocks yields the blocks that the value has.
	Blocks(yield func(block.Ref) bool)
}

// SealInto has edited values sealed from now on, as far as the store asks for it.
func (k *Keyspace) SealInto(store block.Store) { k.store = store }

// seal takes an item that no snapshot shares.
func (k *Keyspace) seal(item *Item) {
	if value, ok := item.Value.(Sealable); ok && k.store != nil {
		if blockBytes := k.store.BlockBytes(value.SealableBytes(), k.size.Backlog); blockBytes > 0 {
			value.Seal(k.store, blockBytes)
		}
	}
}

// Blocks yields the blocks of all values. One that values share comes once for each.
func (f *Frozen) Blocks(yield func(block.Ref) bool) {
	for _, items := range f {
		for _, item := range items.All {
			if value, ok := item.Value.(Sealable); ok {
				for ref := range value.Blocks {
					if !yield(ref) {
						return
					}
				}
			}
		}
	}
}
