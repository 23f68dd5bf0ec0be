package codec

import "raftlist/fsm/block"

// NameBlocks makes this a stream for one node alone, which has each block's place in a table instead of its content.
func (w *Writer) NameBlocks(place func(block.Block) int) { w.place = place }

// NamesBlocks reports whether a sealed value is to be written with Block.
func (w *Writer) NamesBlocks() bool { return w.place != nil }

// Block writes a block's place.
func (w *Writer) Block(b block.Block) { w.Count(w.place(b)) }

// NameBlocks is for a stream whose writer named blocks. The table must not be empty.
func (r *Reader) NameBlocks(table []block.Block) { r.table = table }

// NamesBlocks reports whether the writer's did.
func (r *Reader) NamesBlocks() bool { return r.table != nil }

// Block reads what Writer.Block wrote.
func (r *Reader) Block() block.Block { return r.table[r.Below(len(r.table))] }

// SealInto has long values sealed as they are read, so that a stream can be larger than memory.
func (r *Reader) SealInto(store block.Store) { r.store = store }

// SealBytes returns where to seal a value of which so much has been read, and the size of the blocks, or 0.
func (r *Reader) SealBytes(valueBytes int64) (store block.Store, blockBytes int) {
	if r.store == nil {
		return nil, 0
	}
	return r.store, r.store.BlockBytes(valueBytes, block.Backlog(valueBytes))
}
