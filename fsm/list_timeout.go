package fsm

import (
	"math"
	"math/big"
)

// timeout reads a time to wait in seconds, rounded up to milliseconds, or answers with an error.
func (c *call) timeout(arg []byte) (millis int64, ok bool) {
	if c.resumed != nil {
		return 0, true // It was checked when the wait began, and the waiter's node keeps the time.
	}
	if seconds, ok := parseInt(arg); ok && seconds >= 0 && seconds <= math.MaxInt32 {
		return seconds * 1000, true
	}
	seconds := c.longDouble(arg)
	if seconds == nil {
		c.out.Error("ERR timeout is not a float or out of range")
		return 0, false
	}
	millis, accuracy := seconds.Mul(seconds, big.NewFloat(1000)).Int64()
	if accuracy == big.Below && millis < math.MaxInt64 {
		millis++
	}
	switch {
	case millis < 0:
		c.out.Error("ERR timeout is negative")
	case millis >= math.MaxInt64-max(c.now, 0):
		c.out.Error("ERR timeout is out of range")
	default:
		return millis, true
	}
	return 0, false
}
