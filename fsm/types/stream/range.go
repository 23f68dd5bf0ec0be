package stream

import (
	"math"

	"raftlist/fsm/command"
)

func readRange(d direction) func(*command.Call) {
	return func(c *command.Call) {
		start, end := c.Args[2], c.Args[3]
		if d == downwards {
			start, end = end, start
		}
		within, ok := readSpan(c, start, end)
		most := int64(math.MaxInt64)
		for options := c.Args[4:]; ok && len(options) > 0; options = options[2:] {
			if len(options) < 2 || !command.IsWord(options[0], "count") {
				c.Out.Error(command.ErrSyntax)
				return
			}
			most, ok = c.Integer(options[1])
		}
		if !ok {
			return
		}
		item, ok := c.FindKind(c.Args[1], Kind)
		switch s := streamOf(item); {
		case !ok:
		case s == nil:
			c.Out.Array(0)
		case most <= 0:
			c.Out.NullArray()
		default:
			from := within.first
			if d == downwards {
				from = within.last
			}
			s.weighSeek(c, from)
			c.Weigh(2 * s.searchSteps())
			size := budget{call: c}
			if count, ok := size.addSpan(s, within, d, int(most)); ok {
				writeEntries(c, s, within, d, count)
			}
		}
	}
}
