package lua

import "math"

// Go's exp, log and others round differently from one processor to another. These use only
// operations that IEEE 754 defines exactly, with every product rounded or fused explicitly.

// seriesOperations is the cost of any function here.
const seriesOperations = 30

const ln2High, ln2Low = 6.93147180369123816490e-01, 1.90821492927058770002e-10

func exp(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	x = min(max(x, -800), 800)
	k := math.Round(x / math.Ln2)
	r, sum := math.FMA(-k, ln2Low, math.FMA(-k, ln2High, x)), 1.0
	for n := 15.0; n > 0; n-- {
		sum = math.FMA(sum, r/n, 1)
	}
	return math.Ldexp(sum, int(k))
}

// oddSeries returns 1 + s/3 + s²/5 + ..., for s near 0.
func oddSeries(s float64) (sum float64) {
	for n := 27.0; n > 0; n -= 2 {
		sum = math.FMA(sum, s, 1/n)
	}
	return sum
}

func log(x float64) float64 {
	if x == 0 {
		return math.Inf(-1)
	} else if x < 0 || math.IsNaN(x) || math.IsInf(x, 1) {
		return math.Sqrt(x)
	}
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = m+m, k-1
	}
	s := (m - 1) / (m + 1)
	return math.FMA(float64(k), ln2High, math.FMA(s+s, oddSeries(float64(s*s)), float64(float64(k)*ln2Low)))
}

func log10(x float64) float64 {
	result := log(x) / math.Ln10
	if whole := math.Round(result); power(10, whole) == x {
		return whole
	}
	return result
}

func power(x, y float64) float64 {
	switch whole := y == math.Trunc(y); {
	case x == 1:
		return 1
	case y == 0.5:
		return math.Sqrt(x)
	case whole && math.Abs(y) <= 1<<16:
		result := 1.0
		for n := int(math.Abs(y)); n > 0; n, x = n/2, float64(x*x) {
			if n%2 == 1 {
				result = float64(result * x)
			}
		}
		if y < 0 {
			return 1 / result
		}
		return result
	case whole && x < 0 && y/2 != math.Trunc(y/2):
		return -power(-x, y)
	case whole && x < 0:
		return power(-x, y)
	}
	return exp(float64(y * log(x)))
}

// sine returns the sine of x plus a number of quarter turns.
func sine(x, quarters float64) float64 {
	const high, low = 1.5707963267948966, 6.123233995736766e-17
	k := math.Round(x / high)
	r, sum := math.FMA(-k, low, math.FMA(-k, high, x)), 1.0
	quadrant := Number(k+quarters).Int() & 3
	for n := float64(21 - quadrant%2); n > 1; n -= 2 {
		sum = math.FMA(sum, float64(-r*r)/float64(n*(n-1)), 1)
	}
	if quadrant%2 == 0 {
		sum = float64(sum * r)
	}
	if quadrant >= 2 {
		return -sum
	}
	return sum
}

func atan(x float64) float64 {
	if math.Abs(x) > 1 {
		return math.Copysign(math.Pi/2, x) - atan(1/x)
	}
	for range 2 { // Each round halves the angle.
		x /= 1 + math.Sqrt(math.FMA(x, x, 1))
	}
	return float64(4 * x * oddSeries(float64(-x*x)))
}

func atan2(y, x float64) float64 {
	if x < 0 {
		return atan(y/x) + math.Copysign(math.Pi, y)
	} else if y == 0 {
		return y
	}
	return atan(y / math.Abs(x))
}

func otherLeg(x float64) float64 { return math.Sqrt(math.FMA(-x, x, 1)) }

func sinh(x float64) float64 {
	if math.Abs(x) >= 1 {
		return float64((exp(x) - exp(-x)) / 2)
	}
	sum := 1.0 // Near 0 that difference would lose digits.
	for n := 19.0; n > 1; n -= 2 {
		sum = math.FMA(sum, float64(x*x)/float64(n*(n-1)), 1)
	}
	return float64(sum * x)
}

func cosh(x float64) float64 { return float64((exp(x) + exp(-x)) / 2) }

func tanh(x float64) float64 {
	x = min(max(x, -20), 20)
	return sinh(x) / cosh(x)
}
