package collection

import (
	"raftlist/fsm/command"
	"raftlist/fsm/grow"
	"raftlist/fsm/keyspace"
)

// Operation makes one set out of several.
type Operation uint8

// The operations.
const (
	Union Operation = iota
	Intersection
	// Difference is the first operand without the others. It takes no weights.
	Difference
)

// Apply returns the members of the result, in the same order on every node, and may reorder the operands. One key
// can be named a million times, so the data does not bound the work: it answers with an error if the steps run out.
func (o Operation) Apply(c *command.Call, operands []Operand, aggregate Aggregate) (members []Scored, ok bool) {
	switch o {
	case Union:
		return unite(c, operands, aggregate)
	case Difference:
		return subtract(c, operands[0], operands[1:])
	}
	ok = intersect(c, operands, aggregate, func(e Scored) bool {
		members = grow.Append(members, e)
		return true
	})
	return members, ok
}

// probeSteps is the work of looking for a member among so many.
func probeSteps(member string, among int) int {
	return command.LookupSteps(among) + len(member)/command.HashedBytesPerStep
}

// gatherSteps is the work of passing a member and adding it to a table of so many, which grows as it fills.
func gatherSteps(member string, among int) int {
	return 2*command.ListedSteps + probeSteps(member, among)
}

// unite needs no table for the largest operand, since it comes last.
func unite(c *command.Call, operands []Operand, aggregate Aggregate) (members []Scored, ok bool) {
	sortBySize(c, operands)
	last := len(operands) - 1
	var places map[string]int
	if members = make([]Scored, 0, operands[last].size); last > 0 {
		places = make(map[string]int, operands[last-1].size)
	}
	for i, operand := range operands {
		for e := range operand.source.AllScored {
			if !c.Afford(gatherSteps(e.Member, len(places))) {
				return nil, false
			}
			e.Score = numberOrZero(operand.weighted(e.Score))
			if at, seen := places[e.Member]; seen {
				members[at].Score = aggregate.merge(members[at].Score, e.Score)
				continue
			}
			if i < last {
				places[e.Member] = len(members)
			}
			members = grow.Append(members, e)
		}
	}
	return members, true
}

// intersect goes through the smallest operand, until yield has had enough.
func intersect(c *command.Call, operands []Operand, aggregate Aggregate, yield func(Scored) bool) (ok bool) {
	sortBySize(c, operands)
	for e := range operands[0].source.AllScored {
		e.Score = numberOrZero(operands[0].weighted(e.Score))
		steps, inAll := command.ListedSteps, true
		for i := 1; i < len(operands) && inAll && steps <= c.StepsLeft(); i++ {
			var score float64
			score, inAll = operands[i].source.ScoreOf(e.Member)
			e.Score = aggregate.merge(e.Score, operands[i].weighted(score))
			steps += probeSteps(e.Member, operands[i].size)
		}
		if !c.Afford(steps) {
			return false
		}
		if inAll && !yield(e) {
			break
		}
	}
	return true
}

// subtract asks each large operand about each member, and the small ones all at once. So its work is linear in the sum of their sizes.
func subtract(c *command.Call, first Operand, others []Operand) (members []Scored, ok bool) {
	const smallShare = 8
	var large []Operand
	inSmall := map[string]bool{}
	for _, other := range others {
		if other.source == first.source {
			return nil, true
		}
		if other.size > first.size/smallShare {
			large = grow.Append(large, other)
			continue
		}
		for e := range other.source.AllScored {
			if !c.Afford(gatherSteps(e.Member, len(inSmall))) {
				return nil, false
			}
			inSmall[e.Member] = true
		}
	}
	for e := range first.source.AllScored {
		steps, inAny := command.ListedSteps+probeSteps(e.Member, len(inSmall)), inSmall[e.Member]
		for i := 0; i < len(large) && !inAny && steps <= c.StepsLeft(); i++ {
			_, inAny = large[i].source.ScoreOf(e.Member)
			steps += probeSteps(e.Member, large[i].size)
		}
		if !c.Afford(steps) {
			return nil, false
		}
		if !inAny {
			members = grow.Append(members, e)
		}
	}
	return members, true
}

// ReadLimit reads the options of SINTERCARD or ZINTERCARD, or answers with an error.
func ReadLimit(c *command.Call, options [][]byte) (limit int, ok bool) {
	for ok = true; ok && len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.IsWord(options[0], "limit") {
			c.Out.Error(command.ErrSyntax)
			return 0, false
		}
		limit, ok = c.Count(0, options[1], "ERR LIMIT can't be negative")
	}
	return limit, ok
}

// CountCommon answers with the size of an intersection, up to a limit unless that is 0.
func CountCommon(c *command.Call, operands []Operand, limit int) {
	count := 0
	counted := intersect(c, operands, Sum, func(Scored) bool {
		count++
		return count != limit
	})
	if counted {
		c.Out.Int(int64(count))
	}
}

// NameBytes is the length of all names.
func NameBytes(members []Scored) (bytes int) {
	for _, e := range members {
		bytes += len(e.Member)
	}
	return bytes
}

// Store replaces whatever the command's first key holds, and answers with the number of members. With none, it deletes
// the key. It builds their value only if that fits, going by what such a value is charged when empty and for each member.
func Store(c *command.Call, members []Scored, emptyCost, memberCost int64, build func() keyspace.Value) {
	name, nameBytes := c.Args[1], NameBytes(members)
	old := c.Find(name)
	if len(members) == 0 {
		if old != nil {
			c.Keys.Delete(old.Key)
		}
		c.Out.Int(0)
		return
	}
	growth := emptyCost + int64(len(members))*memberCost + int64(nameBytes)
	if old != nil {
		growth -= min(old.Value.Bytes(), c.Keys.SizeOf(old.Value).Memory)
	} else {
		growth += keyspace.ItemCost + int64(len(name))
	}
	steps := command.NewKeySteps + len(members)*gatherSteps("", len(members)) + nameBytes/command.HashedBytesPerStep
	if (growth <= 0 || c.Fits(growth)) && c.Afford(steps) {
		c.Put(c.Key(name), build())
		c.Out.Int(int64(len(members)))
	}
}
