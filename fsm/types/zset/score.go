package zset

import (
	"math"
	"strconv"
	"strings"

	"raftlist/fsm/number"
)

// parseScore reads a score. It refuses NaN, spaces, and a number that overflows or rounds to zero.
func parseScore(text string) (score float64, ok bool) {
	score, inRange, ok := number.Double(text)
	return score, ok && inRange
}

// parseScoreBound reads an end of a range, where Redis is as lenient as C's strtod: the text ends
// at a zero byte, may be empty or start with spaces, and may overflow or round to zero.
func parseScoreBound(text string) (score float64, exclusive, ok bool) {
	text, _, _ = strings.Cut(text, "\x00")
	if text, exclusive = strings.CutPrefix(text, "("); text == "" {
		return 0, exclusive, true
	}
	score, _, ok = number.Double(strings.TrimLeft(text, " \t\n\v\f\r"))
	return score, exclusive, ok
}

// formatScore spells a score as Redis does.
func formatScore(score float64) string {
	const largestWhole = 1 << 62
	var buffer [32]byte
	text, size := buffer[:0], math.Abs(score)
	if math.Signbit(score) {
		text = append(text, '-')
	}
	switch {
	case math.IsInf(score, 0):
		return string(append(text, "inf"...))
	case size <= largestWhole && size == math.Trunc(size):
		return string(strconv.AppendInt(text, int64(size), 10))
	}
	digits, power := decimalDigits(size)
	return string(appendDecimal(text, strconv.FormatUint(digits, 10), power))
}

// appendDecimal writes digits times ten to a power, with an exponent where Redis uses one.
func appendDecimal(text []byte, digits string, power int) []byte {
	const zeros = "0000000"
	whole := len(digits) + power
	exponent := whole - 1
	plain := -7 < power && power <= 7 || power < 0 && -4 < exponent && exponent < 4
	switch {
	case plain && power >= 0:
		return append(append(text, digits...), zeros[:power]...)
	case plain && whole > 0:
		return append(append(append(text, digits[:whole]...), '.'), digits[whole:]...)
	case plain:
		return append(append(append(text, "0."...), zeros[:-whole]...), digits...)
	}
	if text = append(text, digits[0]); len(digits) > 1 {
		text = append(append(text, '.'), digits[1:]...)
	}
	if text = append(text, 'e'); exponent >= 0 {
		text = append(text, '+')
	}
	return strconv.AppendInt(text, int64(exponent), 10)
}
