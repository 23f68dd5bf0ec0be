package collection

import (
	"iter"
	"math"
	"math/rand/v2"

	"raftlist/fsm/command"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
)

// drawing is what a count and its option ask for.
type drawing struct {
	count               int
	repeats, withValues bool
}

// Draw is SRANDMEMBER, HRANDFIELD or ZRANDMEMBER. option is the word that asks for values too.
func Draw[V any](c *command.Call, kind keyspace.Kind, membersOf func(*keyspace.Item) *hashtable.Map[V], option string, writeValue func(*command.Call, V)) {
	d, counted := drawing{count: 1}, len(c.Args) > 2
	if counted && !d.read(c, option) {
		return
	}
	item, ok := c.FindKind(c.Args[1], kind)
	switch {
	case !ok:
	case item == nil && counted:
		c.Out.Array(0)
	case item == nil:
		c.Out.Null()
	case counted:
		writeDrawn(c, d, membersOf(item), writeValue)
	default:
		c.Weigh(drawSteps(item.Len()))
		name, _ := membersOf(item).At(c.Random().IntN(item.Len()))
		c.Out.BulkString(name)
	}
}

func (d *drawing) read(c *command.Call, option string) (ok bool) {
	d.count, d.repeats, ok = c.SignedCount(c.Args[2])
	switch d.withValues = len(c.Args) > 3; {
	case !ok:
	case len(c.Args) > 4 || d.withValues && !command.IsWord(c.Args[3], option):
		c.Out.Error(command.ErrSyntax)
	case d.withValues && d.count > math.MaxInt/2:
		c.Out.Error("ERR value is out of range")
	default:
		return true
	}
	return false
}

// drawSteps is the work of finding one of so many members by its index, which takes a count through part of a page.
func drawSteps(size int) int { return 8 + min(size, 512)/16 + command.LookupSteps(size) }

func writeDrawn[V any](c *command.Call, d drawing, members *hashtable.Map[V], writeValue func(*command.Call, V)) {
	const leastItemBytes, rememberSteps = 16, 24
	size := members.Len()
	if !d.repeats {
		d.count = min(d.count, size)
	}
	if d.count > c.ReplyRoom()/leastItemBytes {
		c.RefuseReply()
		return
	}
	draw, steps := drawWithRepeats[V], d.count*drawSteps(size)
	if !d.repeats {
		draw, steps = drawDistinct[V], steps+d.count*rememberSteps
		if size*command.ListedSteps <= steps {
			draw, steps = drawInOnePass[V], size*command.ListedSteps
		}
	}
	if !c.Afford(steps) {
		return
	}
	if d.withValues && !c.Out.RESP3 {
		c.Out.Array(2 * d.count)
	} else {
		c.Out.Array(d.count)
	}
	for name, value := range draw(c.Random(), members, d.count) {
		if d.withValues && c.Out.RESP3 {
			c.Out.Array(2)
		}
		if c.Out.BulkString(name); d.withValues {
			writeValue(c, value)
		}
		if c.ReplyFull() {
			return
		}
	}
}

func drawWithRepeats[V any](random *rand.Rand, members *hashtable.Map[V], count int) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for range count {
			if !yield(members.At(random.IntN(members.Len()))) {
				return
			}
		}
	}
}

// drawDistinct begins a shuffle of all indexes, and remembers only those that it has moved.
func drawDistinct[V any](random *rand.Rand, members *hashtable.Map[V], count int) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		shifts := map[int]int{}
		for i := range count {
			j := i + random.IntN(members.Len()-i)
			if !yield(members.At(j + shifts[j])) {
				return
			}
			shifts[j] = i + shifts[i] - j
		}
	}
}

// drawInOnePass takes each member with the chance that makes every choice of count equally likely.
func drawInOnePass[V any](random *rand.Rand, members *hashtable.Map[V], count int) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		left, wanted := members.Len(), count
		for name, value := range members.All {
			if random.IntN(left) < wanted {
				if wanted--; !yield(name, value) || wanted == 0 {
					return
				}
			}
			left--
		}
	}
}
