package number

import (
	"bytes"
	"math/big"
	"regexp"
	"strconv"

	"raftlist/fsm/command"
)

// Redis computes in C's long double, which on x86 has 80 bits. math/big gives the same results on every machine.
const (
	longDoublePrecision = 64
	// A finite long double is below 2 to the power of longDoubleMaxExponent.
	longDoubleMaxExponent = 16384
	// A number up to 2 to the power of longDoubleZeroExponent rounds to zero.
	longDoubleZeroExponent = -16446
	// MaxText is the length of the longest number.
	MaxText = 5119
)

// numeral is a way to write a number: its digits, any more after a point, and any exponent.
type numeral struct {
	form *regexp.Regexp
	base int
	// The exponent is of radix, and a digit is worth digitPower of it.
	radix, digitPower int64
	// Past maxPower either way, no digits that fit the text bring a number back into range.
	maxPower int64
}

var numerals = []numeral{
	{regexp.MustCompile(`^([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?$`), 10, 10, 1, 11_000},
	{regexp.MustCompile(`^0[xX]([[:xdigit:]]*)(?:\.([[:xdigit:]]*))?(?:[pP]([-+]?[0-9]+))?$`), 16, 2, 4, 40_000},
}

// parseLongDouble reads all of arg as C's strtold would. It returns
// nil for no number, for NaN, and for one that overflows or rounds to zero.
func parseLongDouble(arg []byte) *big.Float {
	if len(arg) > MaxText {
		return nil
	}
	text, negative := command.CutSign(string(arg))
	if command.IsWord([]byte(text), "inf") || command.IsWord([]byte(text), "infinity") {
		return new(big.Float).SetInf(negative)
	}
	for _, numeral := range numerals {
		if x := numeral.parse(text); x != nil {
			if negative {
				x.Neg(x)
			}
			return x
		}
	}
	return nil
}

func (n numeral) parse(text string) *big.Float {
	parts := n.form.FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	digits, ok := new(big.Int).SetString(parts[1]+parts[2], n.base)
	if !ok {
		return nil
	}
	x := new(big.Float).SetPrec(longDoublePrecision)
	if digits.Sign() == 0 {
		return x
	}
	// A missing exponent gives 0 and a huge one the nearest int32, which serves as well.
	power, _ := strconv.ParseInt(parts[3], 10, 32)
	if power -= n.digitPower * int64(len(parts[2])); max(power, -power) > n.maxPower {
		return nil
	}
	// Both operands are exact, so the result is rounded only once.
	exact := new(big.Float).SetInt(digits)
	scale := new(big.Float).SetInt(new(big.Int).Exp(big.NewInt(n.radix), big.NewInt(max(power, -power)), nil))
	if power < 0 {
		x.Quo(exact, scale)
	} else {
		x.Mul(exact, scale)
	}
	if overflowsLongDouble(x) || underflowsLongDouble(x) {
		return nil
	}
	return x
}

func overflowsLongDouble(x *big.Float) bool { return x.MantExp(nil) > longDoubleMaxExponent }

func underflowsLongDouble(positive *big.Float) bool {
	order := positive.Cmp(new(big.Float).SetMantExp(big.NewFloat(1), longDoubleZeroExponent))
	return order < 0 || order == 0 && positive.Acc() != big.Below
}

// formatLongDouble rounds to 17 decimals and drops the zeros at their end.
func formatLongDouble(x *big.Float) []byte {
	// Anything so small shows as 0, and working out its digits takes milliseconds.
	if x.MantExp(nil) < -longDoublePrecision {
		return []byte("0")
	}
	text := bytes.TrimSuffix(bytes.TrimRight(x.Append(nil, 'f', 17), "0"), []byte("."))
	if string(text) == "-0" {
		return text[1:]
	}
	return text
}

// longDoubleSteps is the work of parseLongDouble. Most of it is in the power that an exponent asks for.
func longDoubleSteps(arg []byte) int {
	if len(arg) > MaxText {
		return 0
	}
	steps := 300 + 20*len(arg)
	if at := bytes.LastIndexAny(arg, "eEpP"); at >= 0 && len(arg)-at > len("e-99") {
		steps += 10_000
	} else if at >= 0 {
		steps += 500
	}
	return steps
}
