package fsm

import (
	"math"
	"math/big"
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
	if !ok {
		return
	}
	if sum, ok := c.integerSum(current, step); ok {
		c.editString(item).replace(&c.machine.trial.log, strconv.AppendInt(nil, sum, 10))
		c.out.Int(sum)
	}
}

// integerSum answers with an error if the sum overflows.
func (c *call) integerSum(current, step int64) (sum int64, ok bool) {
	if step > 0 && current > math.MaxInt64-step || step < 0 && current < math.MinInt64-step {
		c.out.Error("ERR increment or decrement would overflow")
		return 0, false
	}
	return current + step, true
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
	a, b := c.longDouble(current), c.longDouble(c.args[2])
	if a == nil || b == nil {
		c.out.Error("ERR value is not a valid float")
		return
	}
	if sum, ok := c.floatSum(a, b, len(current)); ok {
		c.editString(item).replace(&c.machine.trial.log, sum)
		c.out.Bulk(sum)
	}
}

// floatSum spells a sum that is to replace a text of oldLength, or answers with an error. The step is the last argument.
func (c *call) floatSum(current, step *big.Float, oldLength int) (sum []byte, ok bool) {
	if current.IsInf() || step.IsInf() || overflowsLongDouble(current.Add(current, step)) {
		c.out.Error("ERR increment would produce NaN or Infinity")
		return nil, false
	}
	sum = formatLongDouble(current)
	c.spend(100 + 10*len(sum))
	// An exponent can make thousands of digits out of a few.
	growth := len(sum) - oldLength
	return sum, growth <= len(c.args[len(c.args)-1]) || c.fits(int64(growth))
}
