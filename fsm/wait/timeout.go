package wait

import (
	"math"
	"math/big"

	"raftlist/fsm/command"
	"raftlist/fsm/number"
)

const (
	errNegativeTimeout = "ERR timeout is negative"
	errLongTimeout     = "ERR timeout is out of range"
)

// ParseMillis reads a time to wait in whole milliseconds, from a Unix time on, or returns the error reply.
func ParseMillis(arg []byte, now int64) (millis int64, problem string) {
	switch millis, ok := command.ParseInt(arg); {
	case !ok:
		return 0, "ERR timeout is not an integer or out of range"
	case millis < 0:
		return 0, errNegativeTimeout
	case millis > math.MaxInt64-max(now, 0):
		return 0, errLongTimeout
	default:
		return millis, ""
	}
}

// Timeout reads a time to wait in seconds, rounded up to milliseconds, or answers with an error.
func Timeout(c *command.Call, arg []byte) (millis int64, ok bool) {
	if c.Ticket != 0 {
		return 0, true // It was checked when the wait began, and the waiter's node keeps the time.
	}
	if seconds, ok := command.ParseInt(arg); ok && seconds >= 0 && seconds <= math.MaxInt32 {
		return seconds * 1000, true
	}
	seconds := number.LongDouble(c, arg)
	if seconds == nil {
		c.Out.Error("ERR timeout is not a float or out of range")
		return 0, false
	}
	millis, accuracy := seconds.Mul(seconds, big.NewFloat(1000)).Int64()
	if accuracy == big.Below && millis < math.MaxInt64 {
		millis++
	}
	switch {
	case millis < 0:
		c.Out.Error(errNegativeTimeout)
	case millis >= math.MaxInt64-max(c.Now, 0):
		c.Out.Error(errLongTimeout)
	default:
		return millis, true
	}
	return 0, false
}
