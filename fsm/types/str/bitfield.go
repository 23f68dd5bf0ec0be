package str

import (
	"bytes"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

func bitfieldRows() []*command.Row {
	return []*command.Row{
		{Name: "bitfield", Arity: -2, Flags: command.Write | command.Grows, Keys: command.OneKey, Group: "bitmap", Run: runBitfields,
			Syntax:  "key [GET encoding offset] [OVERFLOW <WRAP | SAT | FAIL>] [SET encoding offset value] [INCRBY encoding offset increment]",
			Summary: "Reads and changes integers packed in a string. An encoding is like u16 or i8; an offset is in bits, or after # in fields."},
		{Name: "bitfield_ro", Arity: -2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "bitmap", Run: runBitfields,
			Syntax: "key [GET encoding offset [GET encoding offset ...]]", Summary: "BITFIELD with GET only."},
	}
}

const (
	// Reads may reach as far as in Redis, though no string here is so long.
	maxBitOffset = 1<<32 - 1
	errBitOffset = "ERR bit offset is not an integer or out of range"
)

type bitfieldVerb uint8

const (
	bitfieldGet bitfieldVerb = iota
	bitfieldSet
	bitfieldAdd
)

type overflowRule uint8

const (
	overflowWraps overflowRule = iota
	overflowSaturates
	overflowFails
)

// bitfieldStep is one GET, SET or INCRBY.
type bitfieldStep struct {
	bitfield
	verb     bitfieldVerb
	overflow overflowRule
	operand  int64
}

func runBitfields(c *command.Call) {
	steps, length, problem := parseBitfieldSteps(c.Args[2:])
	if length > command.MaxElementBytes {
		c.MeetLimit(problem)
		return
	}
	if problem == "" && length > 0 && c.Row.Is(command.ReadOnly) {
		problem = "ERR BITFIELD_RO only supports the GET subcommand"
	}
	if problem != "" {
		c.Out.Error(problem)
		return
	}
	item, ok := c.FindKind(c.Args[1], Kind)
	if !ok {
		return
	}
	// The string grows to hold every field to be written, even one that then overflows and fails.
	if growth := length - len(stringOf(item)); growth > 0 {
		if growth > keyspace.ItemCost && !c.Fits(int64(growth)) {
			return
		}
		spendFilling(c, growth)
		editString(c, item).write(c.UndoLog(), length, nil)
		item = c.Find(c.Args[1])
	}
	c.Out.Array(len(steps))
	for _, step := range steps {
		c.Weigh(16 + int(step.width))
		old := step.read(stringOf(item))
		stored, answer, ok := step.apply(old)
		if !ok {
			c.Out.Null()
			continue
		}
		if stored != old {
			item = c.Keys.Edit(item)
			step.write(c.UndoLog(), item.Value.(*stringValue), stored)
		}
		c.Out.Int(answer)
	}
}

func (s bitfieldStep) apply(old int64) (stored, answer int64, ok bool) {
	if s.verb == bitfieldGet {
		return old, old, true
	}
	base, step := old, s.operand
	if s.verb == bitfieldSet {
		base, step = s.operand, 0
	}
	stored, overflowed := s.saturate(base, step)
	if s.overflow == overflowWraps {
		stored = s.wrap(base + step)
	}
	if answer = stored; s.verb == bitfieldSet {
		answer = old
	}
	return stored, answer, !overflowed || s.overflow != overflowFails
}

// parseBitfieldSteps also returns the length of string that the writes need.
func parseBitfieldSteps(args [][]byte) (steps []bitfieldStep, length int, problem string) {
	var step bitfieldStep
	var used int
	for ; len(args) > 0; args = args[used:] {
		switch {
		case command.IsWord(args[0], "get") && len(args) >= 3:
			step.verb, used = bitfieldGet, 3
		case command.IsWord(args[0], "set") && len(args) >= 4:
			step.verb, used = bitfieldSet, 4
		case command.IsWord(args[0], "incrby") && len(args) >= 4:
			step.verb, used = bitfieldAdd, 4
		case command.IsWord(args[0], "overflow") && len(args) >= 2:
			if step.overflow, problem = parseOverflowRule(args[1]); problem != "" {
				return nil, 0, problem
			}
			used = 2
			continue
		default:
			return nil, 0, command.ErrSyntax
		}
		if step.bitfield, problem = parseBitfield(args[1], args[2]); problem != "" {
			return nil, 0, problem
		}
		if step.verb != bitfieldGet {
			if length = max(length, step.end()); length > command.MaxElementBytes {
				return nil, length, errBitOffset
			}
			var ok bool
			if step.operand, ok = command.ParseInt(args[3]); !ok {
				return nil, 0, command.ErrNotInteger
			}
		}
		steps = append(steps, step)
	}
	return steps, length, ""
}

func parseOverflowRule(arg []byte) (rule overflowRule, problem string) {
	switch {
	case command.IsWord(arg, "wrap"):
		return overflowWraps, ""
	case command.IsWord(arg, "sat"):
		return overflowSaturates, ""
	case command.IsWord(arg, "fail"):
		return overflowFails, ""
	}
	return 0, "ERR Invalid OVERFLOW type specified"
}

func parseBitfield(encoding, offset []byte) (f bitfield, problem string) {
	if len(encoding) > 0 && (encoding[0] == 'i' || encoding[0] == 'u') {
		f.signed = encoding[0] == 'i'
		f.width, _ = command.ParseInt(encoding[1:])
	}
	if f.width < 1 || f.width > 64 || f.width == 64 && !f.signed {
		return f, "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."
	}
	unit := int64(1)
	if index, inFields := bytes.CutPrefix(offset, []byte("#")); inFields {
		offset, unit = index, f.width
	}
	n, ok := command.ParseInt(offset)
	if !ok || n < 0 || n > maxBitOffset/unit {
		return f, errBitOffset
	}
	f.offset = n * unit
	return f, ""
}
