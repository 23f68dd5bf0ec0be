package stream

import (
	"math"
	"slices"

	"raftlist/fsm/command"
)

// defaultTrimLimit is the most that a trim with ~ and no LIMIT removes.
const defaultTrimLimit = 10_000

// trimming is the options that XADD and XTRIM share. With ~ it is exact too, up to its
// limit: stopping at the end of a chunk would give each node a different stream.
type trimming struct {
	byLength, byID bool
	maxLength      int64
	minID          entryID
	approximate    bool
	limit          int64
	limited        bool
}

// readNatural reads an integer, and answers with an error if it is none or, with refusal, negative.
func readNatural(c *command.Call, arg []byte, refusal string) (int64, bool) {
	n, ok := c.Integer(arg)
	if ok && n < 0 {
		c.Out.Error(refusal)
		return 0, false
	}
	return n, ok
}

// readOption returns how many arguments the first option takes up, or 0 if it is not about trimming.
func (t *trimming) readOption(c *command.Call, args [][]byte) (used int, ok bool) {
	byLength, byID := command.IsWord(args[0], "maxlen"), command.IsWord(args[0], "minid")
	switch {
	case len(args) < 2:
		return 0, true
	case command.IsWord(args[0], "limit"):
		t.limited = true
		t.limit, ok = readNatural(c, args[1], "ERR The LIMIT argument must be >= 0.")
		return 2, ok
	case !byLength && !byID:
		return 0, true
	case t.byLength || t.byID:
		c.Out.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
		return 0, false
	}
	t.byLength, t.byID, used = byLength, byID, 2
	if len(args) > 2 && (string(args[1]) == "~" || string(args[1]) == "=") {
		t.approximate, used = args[1][0] == '~', 3
	}
	if byLength {
		t.maxLength, ok = readNatural(c, args[used-1], "ERR The MAXLEN argument must be >= 0.")
	} else {
		t.minID, ok = readID(c, args[used-1])
	}
	return used, ok
}

// check answers with an error if the options do not go together.
func (t *trimming) check(c *command.Call, required bool) bool {
	switch given := t.byLength || t.byID; {
	case !given && t.limit != 0:
		c.Out.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case !given && required:
		c.Out.Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	case t.limited && !t.approximate:
		c.Out.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	default:
		return true
	}
	return false
}

func (t *trimming) affects(s *stream) bool {
	return t.byLength && int64(s.length) > t.maxLength || t.byID && s.length > 0 && s.firstID().before(t.minID)
}

func (t *trimming) apply(c *command.Call, s *stream) (removed int) {
	if !t.affects(s) {
		return 0
	}
	most, upTo, before := math.MaxInt, maxID, s.bytes
	if t.limited {
		most = countOrAll(t.limit)
	} else if t.approximate {
		most = defaultTrimLimit
	}
	if t.byLength {
		most = min(most, s.length-int(t.maxLength))
	} else {
		upTo = t.minID.previous()
	}
	removed = s.trim(most, upTo)
	c.Weigh(changeSteps + trimSteps(before-s.bytes))
	if s.length > 0 {
		upTo = s.firstID().previous()
	}
	forgetReturned(c, s, span{last: upTo})
	return removed
}

func trim(c *command.Call) {
	var t trimming
	for args := c.Args[2:]; len(args) > 0; {
		used, ok := t.readOption(c, args)
		if !ok {
			return
		}
		if used == 0 {
			c.Out.Error(command.ErrSyntax)
			return
		}
		args = args[used:]
	}
	if !t.check(c, true) {
		return
	}
	switch item, ok := c.FindKind(c.Args[1], Kind); {
	case !ok:
	case item == nil || !t.affects(streamOf(item)):
		c.Out.Int(0)
	default:
		c.Out.Int(int64(t.apply(c, editStream(c, item))))
	}
}

func deleteEntries(c *command.Call) {
	item, ok := c.FindKind(c.Args[1], Kind)
	if item == nil {
		if ok {
			c.Out.Int(0)
		}
		return
	}
	s := streamOf(item)
	ids, ok := readIDs(c, c.Args[2:])
	if !ok || !c.Afford(len(ids)*(s.searchSteps()+s.forgettingSteps())) {
		return
	}
	seeks := s.seeker(c)
	seeks.at = s.maxDeleted // Consumers that delete what they have done go on from there.
	for _, id := range ids {
		if !seeks.afford(id) {
			return
		}
	}
	first := slices.IndexFunc(ids, s.has)
	if first < 0 {
		c.Out.Int(0)
		return
	}
	s = editStream(c, item)
	before, counters := s.length, s.counters
	for _, id := range ids[first:] {
		if s.remove(id) {
			c.WeighChange(changeSteps)
			forgetReturned(c, s, span{id, id})
			if counters.maxDeleted.before(id) {
				counters.maxDeleted = id
			}
		}
	}
	s.setCounters(counters)
	c.Out.Int(int64(before - s.length))
}
