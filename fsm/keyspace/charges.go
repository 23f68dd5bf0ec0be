package keyspace

import "raftlist/fsm/block"

// Charges say how a version counts items against the limits. The zero value counts Item.Cost, all of it as memory.
type Charges struct {
	// CountsBacklog says that most of a long Sealable value counts as being on disk.
	CountsBacklog bool
	// CountsOverhead says that a Padded value is charged its overhead.
	CountsOverhead bool
	// Expiry is charged for a key that has one.
	Expiry int64
}

// Padded is a value that takes more memory than its Bytes, which version 1 has fixed.
type Padded interface {
	// Overhead is how much more. It too depends on content alone.
	Overhead() int64
}

// Size is what something counts against each limit.
type Size struct{ Memory, Backlog int64 }

// Less is the difference in each.
func (s Size) Less(other Size) Size { return Size{s.Memory - other.Memory, s.Backlog - other.Backlog} }

func (s *Size) add(other Size) {
	s.Memory += other.Memory
	s.Backlog += other.Backlog
}

// SizeOf is what a value is charged for.
func (k *Keyspace) SizeOf(value Value) Size {
	size := Size{Memory: value.Bytes()}
	if size.Memory > block.Allowance && k.charges.CountsBacklog {
		if long, ok := value.(Sealable); ok {
			bytes := long.SealableBytes()
			size = Size{size.Memory - bytes + block.Resident(bytes), block.Backlog(bytes)}
		}
	}
	if padded, ok := value.(Padded); ok && k.charges.CountsOverhead {
		size.Memory += padded.Overhead()
	}
	return size
}

// Bytes is the memory charged for all keys.
func (k *Keyspace) Bytes() int64 { return k.size.Memory }

// BacklogBytes is the disk space charged for them.
func (k *Keyspace) BacklogBytes() int64 { return k.size.Backlog }

// SetCharges counts every item of a settled keyspace anew, and seals those that have a backlog.
func (k *Keyspace) SetCharges(charges Charges) {
	k.charges = charges
	var long []*Item
	for item := range k.All {
		// No snapshot reads an item's charge, so a shared one may change too.
		if k.recharge(item); item.charged.Backlog > 0 {
			long = append(long, item)
		}
	}
	for _, item := range long {
		k.Amend(item)
	}
	k.Settle()
}

// recharge counts an item as it is now, in place of what it was last charged.
func (k *Keyspace) recharge(item *Item) {
	size := k.SizeOf(item.Value)
	if size.Memory += ItemCost + int64(len(item.Name)); item.expiresAt != 0 {
		size.Memory += k.charges.Expiry
	}
	k.charge(item.DB, size.Less(item.charged))
	item.charged = size
}

func (k *Keyspace) charge(db int, change Size) {
	k.databases[db].size.add(change)
	k.size.add(change)
}
