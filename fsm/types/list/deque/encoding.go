package deque

import (
	"math"

	"raftlist/fsm/codec"
)

// Encode writes the tags with their indexes, then the values. Equal content gives equal bytes, unless the writer names blocks.
func (d *Deque) Encode(w *codec.Writer) {
	w.Count(d.tagged)
	for index, tag := range d.Tags() {
		w.Count(index)
		w.Uint(tag)
	}
	if w.NamesBlocks() {
		d.encodeChunks(w)
		return
	}
	w.Count(d.length)
	for i := 0; i < d.chunks.len() && !w.Failed(); i++ {
		if d.chunk(i).sealed != nil {
			d.readAhead(Left, i+1)
		}
		w.Raw(d.chunk(i).allRecords())
	}
}

func (d *Deque) encodeChunks(w *codec.Writer) {
	w.Count(d.chunks.len())
	for i := range d.chunks.len() {
		c := d.chunk(i)
		w.Bool(c.sealed != nil)
		if w.Count(c.len()); c.sealed == nil {
			w.Raw(c.records.items())
		} else {
			w.Count(int(c.payload))
			w.Block(c.sealed.Block)
		}
	}
}

// Decode reads what Encode wrote. On other bytes it fails the reader.
func Decode(r *codec.Reader) *Deque {
	d := decoder{Deque: &Deque{}, r: r}
	for range r.Each {
		next := place{r.Below(math.MaxInt), r.Uint()}
		r.Require(next.tag != 0, "list tag")
		d.tags = append(d.tags, next)
	}
	if !r.NamesBlocks() {
		d.readValues()
	} else {
		for range r.Each {
			if r.Bool() {
				d.readSealed()
			} else {
				d.readValues()
			}
		}
	}
	r.Require(len(d.tags) == 0, "list tag index")
	return d.Deque
}

type decoder struct {
	*Deque
	r *codec.Reader
	// tags are those of the elements still to come.
	tags []place
}

func (d *decoder) readValues() {
	for range d.r.Each {
		var tag uint64
		if len(d.tags) > 0 && d.tags[0].index == d.length {
			tag, d.tags = d.tags[0].tag, d.tags[1:]
		}
		d.Push(Right, d.r.Bytes(), tag)
		if store, blockBytes := d.r.SealBytes(d.Bytes()); blockBytes > 0 {
			d.Seal(store, blockBytes)
		}
	}
}

func (d *decoder) readSealed() {
	count, payload := d.r.Below(math.MaxUint16), d.r.Below(math.MaxInt32)
	c := chunk{sealed: &sealed{d.r.Block(), count}, payload: int32(payload), shared: true}
	if !d.r.Require(count > 0 && c.sealed.recordBytes() >= payload+count, "list block") {
		return
	}
	for ; len(d.tags) > 0 && d.length <= d.tags[0].index && d.tags[0].index < d.length+count; d.tags = d.tags[1:] {
		c.marks = append(c.marks, mark{offset(d.tags[0].index - d.length), d.tags[0].tag})
	}
	d.adopt(Right, c)
}
