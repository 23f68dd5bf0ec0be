package fsm

import (
	"math"
	"strconv"

	"raftlist/fsm/keyspace"
)

func incrementBy(c *call) {
	if step, ok := c.integer(c.args[2]); ok {
		c.addInteger(step)
	}
}

func decrementBy(c *call) {
	switch step, ok := c.integer(c.args[2]); {
	case !ok:
	case step == math.MinInt64:
		c.out.Error("ERR decrement would overflow")
	default:
		c.addInteger(-step)
	}
}

func (c *call) addInteger(step int64) {
	item, ok := c.findKind(c.args[1], keyspace.String)
	var current int64
	if item != nil {
		current, ok = c.integer(stringOf(item))
	}
	switch {
	case !ok:
	case step > 0 && current > math.MaxInt64-step, step < 0 && current < math.MinInt64-step:
		c.out.Error("ERR increment or decrement would overflow")
	default:
		*c.editString(item) = stringValue{content: strconv.AppendInt(nil, current+step, 10)}
		c.out.Int(current + step)
	}
}

func incrementByFloat(c *call) {
	item, ok := c.findKind(c.args[1], keyspace.String)
	if !ok {
		return
	}
	current := []byte("0")
	if item != nil {
		current = stringOf(item)
	}
	a, b := parseLongDouble(current), parseLongDouble(c.args[2])
	if a == nil || b == nil {
		c.out.Error("ERR value is not a valid float")
		return
	}
	if a.IsInf() || b.IsInf() || overflowsLongDouble(a.Add(a, b)) {
		c.out.Error("ERR increment would produce NaN or Infinity")
		return
	}
	sum := formatLongDouble(a)
	c.spend(100 + 10*len(sum))
	// An exponent can make thousands of digits out of a few.
	if growth := len(sum) - len(current); growth <= len(c.args[2]) || c.fits(int64(growth)) {
		*c.editString(item) = stringValue{content: sum}
		c.out.Bulk(sum)
	}
}
