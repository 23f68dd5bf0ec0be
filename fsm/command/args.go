package command

import (
	"math"
	"unsafe"
)

// IsWord reports whether an argument is a word in any letter case.
func IsWord(arg []byte, lowerWord string) bool {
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

// ParseInt takes a number only in its one shortest form: no plus sign, space, leading zero or "-0".
func ParseInt(arg []byte) (int64, bool) {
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

// Integer is ParseInt, but answers with an error if the argument is no integer.
func (c *Call) Integer(arg []byte) (int64, bool) {
	n, ok := ParseInt(arg)
	if !ok {
		c.Out.Error(ErrNotInteger)
	}
	return n, ok
}

// SignedCount is Integer for a number whose sign is an option, so that it must have an opposite.
func (c *Call) SignedCount(arg []byte) (count int, negative, ok bool) {
	n, ok := c.Integer(arg)
	if ok && n == math.MinInt64 {
		c.Out.Error("ERR value is out of range, value must between -9223372036854775807 and 9223372036854775807")
		return 0, false, false
	}
	return int(min(max(n, -n), math.MaxInt)), n < 0, ok
}

// CutSign removes one leading plus or minus.
func CutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func toLower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// ArgumentBytes is the size of some arguments, with a byte more for each.
func ArgumentBytes(args [][]byte) (bytes int64) {
	for _, arg := range args {
		bytes += int64(len(arg)) + 1
	}
	return bytes
}

// BorrowText is a string conversion without the copy, for lookups.
func BorrowText(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Count reads an integer no less than least, or answers with refusal.
func (c *Call) Count(least int64, arg []byte, refusal string) (count int, ok bool) {
	n, ok := ParseInt(arg)
	if !ok || n < least {
		c.Out.Error(refusal)
		return 0, false
	}
	return int(min(n, math.MaxInt)), true
}

// FromLeft resolves an index that counts from the right if negative. The result may be out of range.
func FromLeft(index int64, length int) int64 {
	if index < 0 {
		return index + int64(length)
	}
	return index
}

// Span returns the part of so many elements that lies from start to stop, both included. Each may count from the right.
func Span(start, stop int64, length int) (first, count int) {
	start, stop = max(FromLeft(start, length), 0), min(FromLeft(stop, length), int64(length)-1)
	if start > stop {
		return 0, 0
	}
	return int(start), int(stop - start + 1)
}
