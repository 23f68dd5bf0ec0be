// Package number reads and adds numbers exactly as Redis does, on every processor.
package number

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"raftlist/fsm/command"
)

// LongDouble reads a number as C's strtold would, and counts that work. It returns nil for none.
func LongDouble(c *command.Call, text []byte) *big.Float {
	c.Weigh(longDoubleSteps(text))
	return parseLongDouble(text)
}

// Unsigned is as lenient as C's strtoull, but refuses a plainly negative number.
func Unsigned(arg []byte) (uint64, bool) {
	if n, ok := command.ParseInt(arg); ok {
		return uint64(n), n >= 0
	}
	digits, negative := command.CutSign(strings.TrimLeft(string(arg), " \t\n\v\f\r"))
	n, err := strconv.ParseUint(digits, 10, 64)
	if negative {
		n = -n
	}
	return n, err == nil
}

// IntegerSum answers with an error if the sum overflows.
func IntegerSum(c *command.Call, current, step int64) (sum int64, ok bool) {
	if step > 0 && current > math.MaxInt64-step || step < 0 && current < math.MinInt64-step {
		c.Out.Error("ERR increment or decrement would overflow")
		return 0, false
	}
	return current + step, true
}

// FloatSum spells a sum that is to replace a text of oldLength, or answers with an error. The step is the last argument.
func FloatSum(c *command.Call, current, step *big.Float, oldLength int) (sum []byte, ok bool) {
	if current.IsInf() || step.IsInf() || overflowsLongDouble(current.Add(current, step)) {
		c.Out.Error("ERR increment would produce NaN or Infinity")
		return nil, false
	}
	sum = formatLongDouble(current)
	c.Spend(100 + 10*len(sum))
	// An exponent can make thousands of digits out of a few.
	growth := len(sum) - oldLength
	return sum, growth <= len(c.Args[len(c.Args)-1]) || c.Fits(int64(growth))
}
