package fsm

import (
	"bytes"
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

// lastPops is what the pops of a member's last batch took. A member that learns of that
// batch only from a snapshot has no replies to deliver, and needs this to put it all back.
type lastPops struct {
	ops     entry.Ops
	replies []popReply
	size    int
	// decoded stands for the above after a restore.
	decoded []entry.Ops
}

type popReply struct {
	head []byte
	tail reply.Tail
}

func (p *lastPops) forget() {
	clear(p.replies)
	*p = lastPops{ops: p.ops[:0], replies: p.replies[:0]}
}

// run runs a pop by itself. It renders the reply even on a node that answers nobody, as far as that is kept.
func (p *lastPops) run(c *command.Call, keptBytes int) {
	out := c.Out
	start, size, discard, room := out.Mark(), out.Size(), out.Discard, keptBytes-p.size
	if discard {
		out.Discard, out.Ceiling = false, size+room+1
	}
	c.Row.Run(c)
	out.Discard, out.Ceiling = discard, 0
	if size = out.Size() - size; c.Wants == nil && size <= room {
		head, tail := out.Split(start, 0)
		p.ops = p.ops.Append(entry.Op{Commands: []entry.Command{{DB: c.DB, Args: c.Args}}})
		p.replies, p.size = append(p.replies, popReply{head, tail}), p.size+size
	}
}

// putBacks undoes the pops, the last one first.
func (p *lastPops) putBacks() []entry.Ops {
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

// LastPutBacks returns the ops that undo the pops of a node's last batch.
func (m *Machine) LastPutBacks(node uint64) []entry.Ops {
	if member := m.members.find(node); member != nil {
		return member.pops.putBacks()
	}
	return nil
}

// freeze leaves the work to encode, which need not hold up the machine.
func (p *lastPops) freeze() lastPops {
	return lastPops{ops: slices.Clone(p.ops), replies: slices.Clone(p.replies), decoded: p.decoded}
}

func (p *lastPops) encode(w *codec.Writer) {
	putBacks := p.putBacks()
	w.Count(len(putBacks))
	for _, ops := range putBacks {
		w.Bytes(ops)
	}
}

func (p *lastPops) decode(r *codec.Reader) {
	for range r.Each {
		p.decoded = append(p.decoded, bytes.Clone(r.Bytes()))
	}
}
