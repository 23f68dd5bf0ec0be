package store

import (
	"math"
	"sync/atomic"

	"raftlist/fsm/block"
	"raftlist/fsm/entry"
	"raftlist/node/store/blocks"
)

// blocksVersion is the first whose directories and transfers may have blocks.
const blocksVersion entry.Version = 2

// Blocks is the block.Store of a directory's live machine. It decides when to seal, and which blocks to delete.
type Blocks struct {
	store        *blocks.Store
	version      func() entry.Version
	raiseVersion func(entry.Version) error
	policy       SealPolicy
	holds        holds
	sealedBytes  atomic.Int64
}

// openBlocks drops every block that the kept snapshot does not name, so it comes after all other checks.
func (d *Dir) openBlocks() (err error) {
	b, g := d.blocks, d.guard
	b.version, b.raiseVersion, b.policy = d.Version, d.RaiseVersion, DefaultSealPolicy(math.MaxInt64)
	b.holds.follow(0)
	b.store, err = blocks.Open(g.path(blocksFolder), b.holds.kept, blocks.Options{
		Guard:         func(operation func() error) error { return g.write(blocksFolder, operation) },
		Damaged:       func(cause error) { _ = g.fail(g.damage(blocksFolder, cause)) },
		CapacityBytes: d.ScaleBytes,
	})
	if err != nil {
		return g.damage(blocksFolder, err)
	}
	return nil
}

// SealBy replaces the policy. Call it before there is a machine.
func (b *Blocks) SealBy(policy SealPolicy) { b.policy = policy }

// BlockBytes implements block.Store. A directory stays as older releases know it until the cluster has left them behind.
func (b *Blocks) BlockBytes(valueBytes, backlogBytes int64) int {
	if b.version() < blocksVersion {
		return 0
	}
	return b.policy(valueBytes, backlogBytes)
}

// Behind implements block.Store.
func (b *Blocks) Behind() bool { return b.store.Behind() }

// Write implements block.Store.
func (b *Blocks) Write(pieces [][]byte) block.Ref {
	ref := b.store.Write(pieces)
	b.sealedBytes.Add(int64(ref.Bytes))
	return ref
}

// Read implements block.Store.
func (b *Blocks) Read(ref block.Ref) []byte { return b.store.Read(ref) }

// Expect implements block.Store.
func (b *Blocks) Expect(ref block.Ref) { b.store.Expect(ref) }

// Hold keeps the live machine's blocks until release is called. The machine must stand still during the call.
func (b *Blocks) Hold() (release func()) { return b.hold(b.holds.liveBelow(b.store.NextID())) }

func (b *Blocks) hold(r reach) (release func()) {
	end := b.holds.hold(r)
	return func() {
		end()
		b.sweep()
	}
}

// sweep deletes the blocks that will never be read again. It does not wait for the disk.
func (b *Blocks) sweep() { b.store.Sweep(b.holds.needed()) }

// SealedBytes is the size of all blocks that were made since Open.
func (b *Blocks) SealedBytes() int64 { return b.sealedBytes.Load() }

// KeptBytes is the size of the blocks that the kept snapshot names.
func (b *Blocks) KeptBytes() int64 { return b.holds.keptSize() }

// Usage never waits for the disk.
func (b *Blocks) Usage() block.Usage { return b.store.Usage() }
