package lua

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
)

func mathLibrary(random func() float64) *Table {
	return Library(map[string]Native{
		"abs": unary(math.Abs, 0), "ceil": unary(math.Ceil, 0), "floor": unary(math.Floor, 0), "sqrt": unary(math.Sqrt, 0),
		"exp": unary(exp, seriesOperations), "log": unary(log, seriesOperations), "log10": unary(log10, seriesOperations),
		"pow": binary(power), "atan": unary(atan, seriesOperations), "atan2": binary(atan2),

		"sin":   unary(func(x float64) float64 { return sine(x, 0) }, seriesOperations),
		"cos":   unary(func(x float64) float64 { return sine(x, 1) }, seriesOperations),
		"tan":   unary(func(x float64) float64 { return sine(x, 0) / sine(x, 1) }, seriesOperations),
		"asin":  unary(func(x float64) float64 { return atan2(x, otherLeg(x)) }, seriesOperations),
		"acos":  unary(func(x float64) float64 { return atan2(otherLeg(x), x) }, seriesOperations),
		"deg":   unary(func(x float64) float64 { return x / (math.Pi / 180) }, 0),
		"rad":   unary(func(x float64) float64 { return x * (math.Pi / 180) }, 0),
		"min":   extreme(func(x, best float64) bool { return x < best }),
		"max":   extreme(func(x, best float64) bool { return x > best }),
		"fmod":  remainder,
		"ldexp": func(t *Thread, a Args) { t.Push(Number(math.Ldexp(a.Float(0), a.Int(1)))) },
		"frexp": func(t *Thread, a Args) {
			fraction, exponent := math.Frexp(a.Float(0))
			t.Push(Number(fraction), Number(exponent))
		},
		"modf": func(t *Thread, a Args) {
			whole, fraction := math.Modf(a.Float(0))
			t.Push(Number(whole), Number(fraction))
		},
		"random":     func(t *Thread, a Args) { t.Push(Number(scale(t.draw(random), a))) },
		"randomseed": func(t *Thread, a Args) { t.seeded = rand.New(rand.NewPCG(uint64(a.Int(0)), 0)).Float64 },
	}, map[string]Value{"pi": Number(math.Pi), "huge": Number(math.Inf(1))})
}

func unary(f func(float64) float64, operations int) Native {
	return func(t *Thread, a Args) {
		t.Spend(operations)
		t.Push(Number(f(a.Float(0))))
	}
}

func binary(f func(x, y float64) float64) Native {
	return func(t *Thread, a Args) {
		t.Spend(seriesOperations)
		t.Push(Number(f(a.Float(0), a.Float(1))))
	}
}

func extreme(beats func(x, best float64) bool) Native {
	return func(t *Thread, a Args) {
		t.Overhead(a.Len())
		best := a.Float(0)
		for i := range a.Values() {
			if x := a.Float(i); beats(x, best) {
				best = x
			}
		}
		t.Push(Number(best))
	}
}

// remainder takes a round for each bit by which its operands differ in size.
func remainder(t *Thread, a Args) {
	x, y := a.Float(0), a.Float(1)
	_, large := math.Frexp(x)
	_, small := math.Frexp(y)
	t.Spend(max(large-small, 0))
	t.Push(Number(math.Mod(x, y)))
}

func (t *Thread) draw(unseeded func() float64) float64 {
	if t.seeded != nil {
		return t.seeded()
	}
	return unseeded()
}

// scale maps a number in [0, 1) to the range that math.random was asked for.
func scale(drawn float64, a Args) float64 {
	last := a.Len() - 1
	if last < 0 {
		return drawn
	}
	low, high := 1, a.Int(last)
	if last > 1 {
		a.t.Fail("wrong number of arguments")
	} else if last == 1 {
		low = a.Int(0)
	}
	a.Require(low <= high, last, "interval is empty")
	return math.Floor(drawn*float64(high-low+1)) + float64(low)
}

func (a Args) word(i int) int32 { return int32(Number(math.RoundToEven(a.Float(i))).Int()) }

func bitLibrary() *Table {
	one := func(f func(x int32) int32) Native { return func(t *Thread, a Args) { t.Push(Number(f(a.word(0)))) } }
	shift := func(f func(x int32, n int) int32) Native {
		return func(t *Thread, a Args) { t.Push(Number(f(a.word(0), int(a.word(1)&31)))) }
	}
	fold := func(f func(x, y int32) int32) Native {
		return func(t *Thread, a Args) {
			t.Overhead(2 * a.Len())
			x := a.word(0)
			for i := 1; i < a.Len(); i++ {
				x = f(x, a.word(i))
			}
			t.Push(Number(x))
		}
	}
	return Library(map[string]Native{
		"tobit":   one(func(x int32) int32 { return x }),
		"bnot":    one(func(x int32) int32 { return ^x }),
		"bswap":   one(func(x int32) int32 { return int32(bits.ReverseBytes32(uint32(x))) }),
		"band":    fold(func(x, y int32) int32 { return x & y }),
		"bor":     fold(func(x, y int32) int32 { return x | y }),
		"bxor":    fold(func(x, y int32) int32 { return x ^ y }),
		"lshift":  shift(func(x int32, n int) int32 { return x << n }),
		"rshift":  shift(func(x int32, n int) int32 { return int32(uint32(x) >> n) }),
		"arshift": shift(func(x int32, n int) int32 { return x >> n }),
		"rol":     shift(func(x int32, n int) int32 { return int32(bits.RotateLeft32(uint32(x), n)) }),
		"ror":     shift(func(x int32, n int) int32 { return int32(bits.RotateLeft32(uint32(x), -n)) }),
		"tohex":   toHex,
	}, nil)
}

func toHex(t *Thread, a Args) {
	format, digits := "%08x", a.IntOr(1, 8)
	if digits < 0 {
		format, digits = "%08X", -digits
	}
	t.Spend(formatOperations)
	t.Push(String(fmt.Sprintf(format, uint32(a.word(0)))[8-min(digits, 8):]))
}
