package stream

import (
	"slices"

	"raftlist/fsm/block"
)

const (
	// residentBlocks is how many blocks' worth may be in memory. Sealing leaves at most three.
	residentBlocks = 4
	// spillBytes bounds what one command or rollback can bring into memory, since nobody calls Seal meanwhile.
	spillBytes = 8 << 20
	// A block does not stay beside a run if they have no more than tinyBytes together.
	tinyBytes = 32 << 10
)

// SealableBytes implements keyspace.Sealable.
func (e *entries) SealableBytes() int64 { return e.bytes }

// Blocks implements keyspace.Sealable.
func (e *entries) Blocks(yield func(block.Ref) bool) {
	if e.sealedBytes > 0 {
		e.runs.Scan(func(r run) bool { return r.sealed == nil || yield(r.sealed.Ref) })
	}
}

func (e *entries) residentBytes() int64 { return e.bytes - e.sealedBytes }

// Seal implements keyspace.Sealable. It spares a block's worth at each end, where entries come and go.
func (e *entries) Seal(store block.Store, blockBytes int) {
	if limit := int64(blockBytes); e.residentBytes() > residentBlocks*limit && !block.CanWait(store, e.residentBytes()) {
		e.sealMiddle(store, limit)
	}
}

func (e *entries) sealMiddle(store block.Store, blockBytes int64) {
	chunks := e.unsealed
	if chunks == nil {
		chunks = e.runs
	}
	all := chunks.Items()
	head, tail := e.chunksAtEnd(upwards, blockBytes), e.chunksAtEnd(downwards, blockBytes)
	for middle := all[head : len(all)-tail]; len(middle) > 0 && !block.CanWait(store, e.residentBytes()); {
		count, bytes := 1, middle[0].bytes()
		for count < len(middle) && bytes+middle[count].bytes() <= blockBytes && e.neighbour(middle[count], downwards).chunk != nil {
			count, bytes = count+1, bytes+middle[count].bytes()
		}
		if count == len(middle) && bytes < blockBytes && e.neighbour(middle[count-1], upwards).chunk != nil {
			return // More of the tail will fill this block.
		}
		e.sealChunks(store, middle[:count], blockBytes-bytes)
		middle = middle[count:]
	}
}

// chunksAtEnd counts the chunks that a walk in a direction starts with, as far as they fit in so many bytes.
func (e *entries) chunksAtEnd(d direction, bytes int64) (count int) {
	e.overlapping(everything, d, func(r run) bool {
		if bytes -= r.bytes(); r.sealed != nil || bytes < 0 {
			return false
		}
		count++
		return true
	})
	return count
}

// sealChunks makes a block of adjacent chunks. It takes in the blocks beside them if it has room, so that deletions leave no tiny ones.
func (e *entries) sealChunks(store block.Store, chunks []run, roomBytes int64) {
	runs := slices.Clone(chunks)
	if r := e.neighbour(chunks[0], downwards); r.sealed != nil && r.bytes() <= roomBytes {
		runs, roomBytes = slices.Insert(runs, 0, r), roomBytes-r.bytes()
	}
	if r := e.neighbour(chunks[len(chunks)-1], upwards); r.sealed != nil && r.bytes() <= roomBytes {
		runs = append(runs, r)
	}
	written := writeBlock(store, runs)
	for _, r := range runs {
		e.unfile(r)
	}
	e.file(written.run())
}

// unseal brings a block's entries into memory. Any run may have changed afterwards.
func (e *entries) unseal(r run) {
	e.unfile(r)
	for _, c := range r.sealed.chunks(e.owner) {
		e.file(run{bound: c.slots[len(c.slots)-1].id, chunk: c})
	}
	if e.residentBytes() > spillBytes {
		e.Seal(r.sealed.Store, block.Allowance)
	}
}

// closeGap follows the deletion of a run. It leaves it to Seal to join tiny runs that have become neighbours.
func (e *entries) closeGap(gone run) {
	if e.sealedBytes == 0 {
		return
	}
	below, above := e.neighbour(gone, downwards), e.neighbour(gone, upwards)
	switch {
	case below == run{} || above == run{} || below.bytes()+above.bytes() > tinyBytes:
	case above.sealed != nil:
		e.unseal(above)
	case below.sealed != nil:
		e.unseal(below)
	}
}
