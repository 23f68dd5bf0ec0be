package fsm

import "math"

// isWord reports whether an argument is a word in any letter case.
func isWord(arg []byte, lowerWord string) bool {
	if len(arg) != len(lowerWord) {
		return false
	}
	for i, b := range arg {
		if toLower(b) != lowerWord[i] {
			return false
		}
	}
	return true
}

// parseInt takes a number only in its one shortest form: no plus sign, space, leading zero or "-0".
func parseInt(arg []byte) (int64, bool) {
	const maxDigits = 19 // So many cannot overflow a uint64.
	digits, negative := arg, len(arg) > 0 && arg[0] == '-'
	if negative {
		digits = arg[1:]
	}
	if len(digits) == 0 || len(digits) > maxDigits || digits[0] == '0' && len(arg) > 1 {
		return 0, false
	}
	var n uint64
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = n*10 + uint64(digit-'0')
	}
	switch {
	case negative && n <= -math.MinInt64:
		return int64(-n), true
	case n <= math.MaxInt64:
		return int64(n), true
	}
	return 0, false
}

// integer is parseInt, but answers with an error if the argument is no integer.
func (c *call) integer(arg []byte) (int64, bool) {
	n, ok := parseInt(arg)
	if !ok {
		c.out.Error(errNotInteger)
	}
	return n, ok
}

// cutSign removes one leading plus or minus.
func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:], text[0] == '-'
	}
	return text, false
}
