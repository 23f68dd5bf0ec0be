package codec

import (
	"io"

	"github.com/cespare/xxhash/v2"
)

// Failed reports whether the sink has returned an error. Nothing that is written afterwards is worth reading a block for.
func (w *Writer) Failed() bool {
	_, err := w.buffer.Write(nil)
	return err != nil
}

// Section returns the checksum that a stream would have if it held only what encode writes.
func (w *Writer) Section(encode func(*Writer)) (checksum uint64) {
	hash := xxhash.New()
	w.redirect(io.MultiWriter(w.sink, w.hash, hash))
	encode(w)
	w.redirect(io.MultiWriter(w.sink, w.hash))
	return hash.Sum64()
}

// redirect leaves a failed buffer as it is, with the error for Finish.
func (w *Writer) redirect(to io.Writer) {
	if w.buffer.Flush() == nil {
		w.buffer.Reset(to)
	}
}
