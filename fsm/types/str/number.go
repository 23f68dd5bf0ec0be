package str

import (
	"math"
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/number"
)

func incrementBy(c *command.Call) {
	if step, ok := c.Integer(c.Args[2]); ok {
		addInteger(c, step)
	}
}

func decrementBy(c *command.Call) {
	switch step, ok := c.Integer(c.Args[2]); {
	case !ok:
	case step == math.MinInt64:
		c.Out.Error("ERR decrement would overflow")
	default:
		addInteger(c, -step)
	}
}

func addInteger(c *command.Call, step int64) {
	item, ok := c.FindKind(c.Args[1], Kind)
	var current int64
	if item != nil {
		current, ok = c.Integer(stringOf(item))
	}
	if !ok {
		return
	}
	if sum, ok := number.IntegerSum(c, current, step); ok {
		editString(c, item).replace(c.UndoLog(), strconv.AppendInt(nil, sum, 10))
		c.Out.Int(sum)
	}
}

func incrementByFloat(c *command.Call) {
	item, ok := c.FindKind(c.Args[1], Kind)
	if !ok {
		return
	}
	current := []byte("0")
	if item != nil {
		current = stringOf(item)
	}
	a, b := number.LongDouble(c, current), number.LongDouble(c, c.Args[2])
	if a == nil || b == nil {
		c.Out.Error("ERR value is not a valid float")
		return
	}
	if sum, ok := number.FloatSum(c, a, b, len(current)); ok {
		editString(c, item).replace(c.UndoLog(), sum)
		c.Out.Bulk(sum)
	}
}
