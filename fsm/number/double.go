package number

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// DoubleSteps is the work of reading a Double. Only many digits or a far exponent can need long arithmetic.
func DoubleSteps(text []byte) int {
	const exactDigits, shortBytes, usedDigits = 15, 24, 800
	steps := 8 + len(text)
	if at := bytes.LastIndexAny(text, "eE"); at >= 0 && len(text)-at > len("e99") {
		steps += 5000
	}
	if len(text) > exactDigits {
		steps += 64
	}
	if len(text) > shortBytes {
		steps += 10 * min(len(text), usedDigits)
	}
	return steps
}

// Double reads C's numerals. Unlike Go's, they have no underscores and a hexadecimal one needs no exponent.
func Double(text string) (x float64, inRange, ok bool) {
	exponentMarks := "eE"
	if strings.ContainsAny(text, "xX") {
		if exponentMarks = "pP"; !strings.ContainsAny(text, exponentMarks) {
			text += "p0"
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil && !math.IsInf(x, 0) || math.IsNaN(x) || strings.Contains(text, "_") {
		return 0, false, false
	}
	if x != 0 {
		return x, err == nil, true
	}
	if at := strings.IndexAny(text, exponentMarks); at >= 0 {
		text = text[:at]
	}
	return x, strings.Trim(text, "+-0.xX") == "", true
}
