package codec

import (
	"bufio"
	"bytes"
	"io"
)

// Copy gives decode what encode writes, which is about so many bytes. Neither may call Finish.
func Copy[T any](sizeBytes int64, encode func(*Writer), decode func(*Reader) T) T {
	var written pieces
	size := int(min(sizeBytes+64, bufferBytes))
	w := &Writer{buffer: bufio.NewWriterSize(&written, size)}
	encode(w)
	_ = w.buffer.Flush() // Writing to memory never fails.
	return decode(&Reader{buffer: bufio.NewReaderSize(io.MultiReader(written...), size)})
}

// pieces keeps each write by itself, since regrowing one large buffer would hold up the garbage collector.
type pieces []io.Reader

func (p *pieces) Write(b []byte) (int, error) {
	*p = append(*p, bytes.NewReader(bytes.Clone(b)))
	return len(b), nil
}
