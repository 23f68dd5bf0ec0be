// Package blocktest has a block store in memory, for tests on one goroutine.
package blocktest

import (
	"bytes"
	"math/rand/v2"

	"raftlist/fsm/block"
)

// Store is a block.Store that counts its use.
type Store struct {
	// Blocks has each block ever written. Its ID is its index plus 1.
	Blocks [][]byte
	// Reads counts the calls of Read, and WrittenBytes sums the blocks.
	Reads, WrittenBytes int
	// Expected has the IDs that Expect was given.
	Expected map[uint64]bool

	// IsBehind answers Behind. Nil is never.
	IsBehind func() bool

	blockBytes func() int
}

func newStore(blockBytes func() int) *Store {
	return &Store{Expected: map[uint64]bool{}, blockBytes: blockBytes}
}

// Never returns a store that has nothing sealed.
func Never() *Store { return Sized(0) }

// Always returns a store that has everything sealed after each edit.
func Always() *Store { return Sized(1) }

// Sized returns a store that always asks for blocks of one size.
func Sized(blockBytes int) *Store { return newStore(func() int { return blockBytes }) }

// AtRandom returns a store that asks for blocks after one edit in three, of 1 byte to 64 KiB.
func AtRandom(seed uint64) *Store {
	random := rand.New(rand.NewPCG(seed, 0))
	return newStore(func() int {
		if random.IntN(3) > 0 {
			return 0
		}
		return 1 << random.IntN(17)
	})
}

// Lagging is AtRandom for a store that is behind at one time in three.
func Lagging(seed uint64) *Store {
	s, random := AtRandom(seed), rand.New(rand.NewPCG(seed, 1))
	s.IsBehind = func() bool { return random.IntN(3) == 0 }
	return s
}

// BlockBytes implements block.Store.
func (s *Store) BlockBytes(_, _ int64) int { return s.blockBytes() }

// Behind implements block.Store.
func (s *Store) Behind() bool { return s.IsBehind != nil && s.IsBehind() }

// Write implements block.Store.
func (s *Store) Write(pieces [][]byte) block.Ref {
	content := bytes.Join(pieces, nil)
	s.Blocks, s.WrittenBytes = append(s.Blocks, content), s.WrittenBytes+len(content)
	return block.Ref{ID: uint64(len(s.Blocks)), Bytes: uint32(len(content))}
}

// Read implements block.Store.
func (s *Store) Read(ref block.Ref) []byte {
	s.Reads++
	return s.Blocks[ref.ID-1]
}

// Expect implements block.Store.
func (s *Store) Expect(ref block.Ref) { s.Expected[ref.ID] = true }
