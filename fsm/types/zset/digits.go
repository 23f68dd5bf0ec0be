package zset

import (
	"math"
	"math/big"
	"math/bits"
)

// Redis finds a double's digits by Loitsch's Grisu2. They always read back as the same double, but now
// and then they are not the shortest or nearest that do, so strconv would give other replies.

// scale is ten to a power, rounded to mantissa times two to an exponent.
type scale struct {
	power, exponent int
	mantissa        uint64
}

const lowestPower, highestPower, powerStep = -348, 340, 8

var scales = func() (all []scale) {
	for power := lowestPower; power <= highestPower; power += powerStep {
		exact := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(power, -power))), nil))
		if power < 0 {
			exact.Inv(exact)
		}
		rounded := new(big.Float).SetPrec(64).SetRat(exact)
		exponent := rounded.MantExp(nil) - 64
		mantissa, _ := rounded.SetMantExp(rounded, -exponent).Uint64()
		all = append(all, scale{power, exponent, mantissa})
	}
	return all
}()

// scaleFor returns the scale that leaves 32 to 60 bits after the point in a number with a binary exponent.
// Two may do so. Starting from the same estimate as Redis picks the same one.
func scaleFor(exponent int) (s scale, fractionBits int) {
	at := (int(float64(-exponent-len(scales))*(math.Ln2/math.Ln10)) - lowestPower) / powerStep
	for {
		switch fractionBits = -(exponent + scales[at].exponent + 64); {
		case fractionBits > 60:
			at++
		case fractionBits < 32:
			at--
		default:
			return scales[at], fractionBits
		}
	}
}

func (s scale) times(n uint64) uint64 {
	high, low := bits.Mul64(n, s.mantissa)
	return high + low>>63
}

// neighbourhood returns x and the points half way to the doubles beside it, as multiples of two to an exponent.
func neighbourhood(x float64) (low, middle, high uint64, exponent int) {
	const leadingBit, bias = 1 << 52, 1075
	mantissa, biased := math.Float64bits(x)%leadingBit, int(math.Float64bits(x)/leadingBit)
	if biased > 0 {
		mantissa += leadingBit
	}
	shift := bits.LeadingZeros64(mantissa)
	middle, half := mantissa<<shift, uint64(1)<<(shift-1)
	if low = middle - half; mantissa == leadingBit {
		low += half / 2
	}
	return low, middle, middle + half, max(biased, 1) - bias - shift
}

// decimalDigits returns a positive finite x as digits times ten to a power.
func decimalDigits(x float64) (digits uint64, power int) {
	low, middle, high, exponent := neighbourhood(x)
	s, fractionBits := scaleFor(exponent)
	top := s.times(high) - 1
	width, excess := top-s.times(low)-1, top-s.times(middle)

	// Cut top at the coarsest decimal place that stays within width of it. One in that place is worth unit.
	unit := uint64(1) << fractionBits
	digits, rest, power := top/unit, top%unit, -s.power
	for rest <= width && digits >= 10 && rest+digits%10*unit <= width {
		digits, rest, unit, power = digits/10, rest+digits%10*unit, unit*10, power+1
	}
	for rest > width {
		digits, rest, power = digits*10+rest*10/unit, rest*10%unit, power-1
		width, excess = width*10, excess*10
	}
	// Step down while that comes nearer to x.
	for rest < excess && width-rest >= unit && (rest+unit < excess || excess-rest > rest+unit-excess) {
		digits, rest = digits-1, rest+unit
	}
	return digits, power
}
