package codec

import (
	"bufio"
	"bytes"
	"io"

	"raftlist/fsm/block"
	"raftlist/fsm/entry"
)

// Copy gives decode what encode writes, which is about so many bytes. The copy shares the blocks. Neither may call Finish.
func Copy[T any](sizeBytes int64, encode func(*Writer), decode func(*Reader) T) T {
	var written pieces
	size := int(min(sizeBytes+64, bufferBytes))
	w := &Writer{Version: entry.Newest, buffer: bufio.NewWriterSize(&written, size)}
	table := make([]block.Block, 1)
	w.NameBlocks(func(b block.Block) int {
		table = append(table, b)
		return len(table) - 1
	})
	encode(w)
	_ = w.buffer.Flush() // Writing to memory never fails.
	return decode(&Reader{Version: entry.Newest, buffer: bufio.NewReaderSize(io.MultiReader(written...), size), table: table})
}

// pieces keeps each write by itself, since regrowing one large buffer would hold up the garbage collector.
type pieces []io.Reader

func (p *pieces) Write(b []byte) (int, error) {
	*p = append(*p, bytes.NewReader(bytes.Clone(b)))
	return len(b), nil
}
