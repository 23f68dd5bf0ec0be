package fsm

import (
	"bytes"
	"math"
	"slices"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// PutBacks returns the ops that undo op, a pop whose reply reached nobody; for any other op,
// none. A pop in a transaction stays done, since undoing a part would break the whole.
func PutBacks(op entry.Op, rendered []byte) (putBacks []entry.Ops) {
	if op.Transaction {
		return nil
	}
	sent := op.Commands[0]
	row := table.Find(sent.Args[0])
	if row == nil || row.PutBack == nil {
		return nil
	}
	taken := reply.Strings
	if row.Taken != nil {
		taken = row.Taken
	}
	replied := taken(rendered)
	if len(replied) == 0 {
		return nil
	}
	for _, args := range row.PutBack(sent.Args, replied) {
		putBacks = append(putBacks, entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{{DB: sent.DB, Args: args}}}))
	}
	return putBacks
}

// recentPops is what the pops of a member's batches took, as far as it may not know their outcomes. A member
// that learns of those batches only from a snapshot has no replies to deliver, and needs this to put it all back.
type recentPops struct {
	earlier []batchPops
	last    batchPops
	// size is that of all replies that are kept.
	size int
}

// begin starts on a batch that was made while so many earlier ones were in flight.
func (p *recentPops) begin(ahead int) {
	if ahead == 0 {
		p.last.forget()
		p.earlier, p.size = nil, 0
		return
	}
	p.earlier, p.last = append(p.earlier, p.last), batchPops{}
	for len(p.earlier) > ahead {
		p.size -= p.earlier[0].size
		p.earlier = slices.Delete(p.earlier, 0, 1)
	}
}

func (p *recentPops) all() []batchPops { return append(slices.Clip(p.earlier), p.last) }

// batchPops is what the pops of one batch took.
type batchPops struct {
	ops     entry.Ops
	replies []popReply
	size    int
	// decoded stands for the ops and replies after a restore.
	decoded []entry.Ops
}

type popReply struct {
	head []byte
	tail reply.Tail
}

func (p *batchPops) forget() {
	clear(p.replies)
	*p = batchPops{ops: p.ops[:0], replies: p.replies[:0]}
}

// run runs a pop by itself. It renders the reply even on a node that answers nobody, as far as that is kept.
func (p *recentPops) run(c *command.Call, keptBytes int) {
	out := c.Out
	start, size, discard, room := out.Mark(), out.Size(), out.Discard, keptBytes-p.size
	if discard {
		out.Discard, out.Ceiling = false, size+room+1
	}
	c.Row.Run(c)
	out.Discard, out.Ceiling = discard, 0
	if size = out.Size() - size; c.Wants == nil && size <= room {
		head, tail := out.Split(start, 0)
		p.last.ops = p.last.ops.Append(entry.Op{Commands: []entry.Command{{DB: c.DB, Args: c.Args}}})
		p.last.replies, p.last.size, p.size = append(p.last.replies, popReply{head, tail}), p.last.size+size, p.size+size
	}
}

// putBacks undoes the pops, the last one first.
func (p *batchPops) putBacks() []entry.Ops {
	var each [][]entry.Ops
	var reader entry.OpReader
	ops := p.ops
	for _, rendered := range p.replies {
		var op entry.Op
		op, ops = reader.Next(ops)
		each = append(each, PutBacks(op, rendered.tail.Behind(rendered.head)))
	}
	slices.Reverse(each)
	return slices.Concat(append(each, p.decoded)...)
}

// PutBacksOf returns the ops that undo the pops of a batch that its node may still have in flight.
func (m *Machine) PutBacksOf(id entry.BatchID) []entry.Ops {
	member := m.members.find(id.Node)
	if member == nil || id.Boot != member.Last.Boot {
		return nil
	}
	kept := member.pops.all()
	if age := member.Last.Seq - id.Seq; age < uint64(len(kept)) {
		return kept[len(kept)-1-int(age)].putBacks()
	}
	return nil
}

// freeze leaves the work to encode, which need not hold up the machine. Only the last batch's memory is ever reused.
func (p *recentPops) freeze() recentPops {
	last := p.last
	last.ops, last.replies = slices.Clone(last.ops), slices.Clone(last.replies)
	return recentPops{earlier: slices.Clone(p.earlier), last: last}
}

func (p *recentPops) encode(w *codec.Writer) {
	w.Count(len(p.earlier))
	for _, batch := range p.all() {
		putBacks := batch.putBacks()
		w.Count(batch.size)
		w.Count(len(putBacks))
		for _, ops := range putBacks {
			w.Bytes(ops)
		}
	}
}

func (p *recentPops) decode(r *codec.Reader) {
	for ahead := range r.Below(entry.MaxAhead+1) + 1 {
		p.begin(ahead)
		p.last.size = r.Below(math.MaxInt32)
		p.size += p.last.size
		for range r.Each {
			p.last.decoded = append(p.last.decoded, bytes.Clone(r.Bytes()))
		}
	}
}
