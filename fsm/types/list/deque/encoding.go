package deque

import "raftlist/fsm/codec"

// Encode writes the tags with their indexes, then the values. Equal content gives equal bytes.
func (d *Deque) Encode(w *codec.Writer) {
	tagged := 0
	for i := range d.chunks.len() {
		tagged += len(d.chunk(i).marks)
	}
	w.Count(tagged)
	for index, tag := range d.Tags() {
		w.Count(index)
		w.Uint(tag)
	}
	w.Count(d.length)
	for i := range d.chunks.len() {
		w.Raw(d.chunk(i).records.items())
	}
}

// Decode reads what Encode wrote. On other bytes it fails the reader.
func Decode(r *codec.Reader) *Deque {
	type tagged struct{ index, tag uint64 }
	var tags []tagged
	for range r.Each {
		next := tagged{r.Uint(), r.Uint()}
		r.Require(next.tag != 0, "list tag")
		tags = append(tags, next)
	}
	d := &Deque{}
	for range r.Each {
		var tag uint64
		if len(tags) > 0 && tags[0].index == uint64(d.length) {
			tag, tags = tags[0].tag, tags[1:]
		}
		d.Push(Right, r.Bytes(), tag)
	}
	r.Require(len(tags) == 0, "list tag index")
	return d
}
