package timeline

import "raftlist/fsm/codec"

// Encode writes the timeline.
func (t *Timeline) Encode(w *codec.Writer) {
	w.Int(t.Removed)
	for _, f := range t.fresh {
		w.Count(f.count)
		w.Int(f.until)
	}
	w.Count(t.Marks())
	for i := range t.Marks() {
		r := t.filed.at(i)
		w.Count(r.count)
		w.Int(r.since)
		w.Int(r.until - r.since)
	}
}

// Decode reads what Encode wrote for a list of some length.
func Decode(r *codec.Reader, length int) (t Timeline) {
	t.Removed = r.Int()
	left := length
	for end := range t.fresh {
		t.fresh[end] = freshRun{r.Below(left + 1), r.Int()}
		left -= t.fresh[end].count
	}
	for range r.Each {
		count, since := r.Below(left+1), r.Int()
		if left -= count; t.filed == nil {
			t.filed = &filedRuns{}
		}
		t.filed.runs = append(t.filed.runs, run{count, since, since + r.Int()})
		r.Require(count > 0, "time mark")
	}
	r.Require(left == 0 || t.isBlank(), "time marks")
	return t
}
