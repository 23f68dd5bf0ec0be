package fsm

import (
	"cmp"
	"io"
	"slices"

	"raftlist/fsm/block"
	"raftlist/fsm/codec"
)

// SealInto gives the machine a store for the middle of its long lists and streams.
func (m *Machine) SealInto(store block.Store) { m.keys.SealInto(store) }

func compareIDs(a, b block.Ref) int { return cmp.Compare(a.ID, b.ID) }

// Blocks returns the blocks that the snapshot has, by ID.
func (s *Snapshot) Blocks() []block.Ref {
	return slices.Compact(slices.SortedFunc(s.keys.Blocks, compareIDs))
}

// EncodeLocal is Encode without the content of the blocks. It names each by its place in the table
// that Blocks returned, so another node can read it with a table of its own copies.
func (s *Snapshot) EncodeLocal(sink io.Writer, table []block.Ref) error {
	w := codec.NewWriter(sink)
	if len(table) > 0 {
		w.NameBlocks(func(b block.Block) int {
			place, _ := slices.BinarySearchFunc(table, b.Ref, compareIDs)
			return place
		})
	}
	_, err := s.encode(w, s.encodeData)
	return err
}

// useBlocks prepares a new machine and its reader for a snapshot.
func (m *Machine) useBlocks(r *codec.Reader, store block.Store, table []block.Ref) {
	m.SealInto(store)
	r.SealInto(store)
	if len(table) > 0 {
		blocks := make([]block.Block, len(table))
		for i, ref := range table {
			blocks[i] = block.Block{Ref: ref, Store: store}
		}
		r.NameBlocks(blocks)
	}
}
