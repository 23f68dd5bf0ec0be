package lua

import "math"

// A formula is arithmetic on nothing but constants and the running function's variables. Trying it has no effects, so it is
// worked out in one go and charged afterwards. A variable that holds no number counts as NaN, which spreads to the result.
type formula struct {
	// It is an operator with two sides, or else a variable, or else a constant.
	symbol      byte
	left, right *formula
	variable    *variable
	constant    Number
	// operators counts all that it has, and place is that of the last to be applied.
	operators int
	place     Place
}

func (f *formula) isConstant() bool { return f.operators == 0 && f.variable == nil }

func (f *formula) compute(t *Thread) Number {
	if f.operators == 0 {
		if f.variable == nil {
			return f.constant
		} else if slot := t.base + f.variable.slot; isUnboxed(t.stack[slot]) {
			return t.numbers[slot]
		} else if n, ok := t.local(f.variable).(Number); ok {
			return n
		}
		return Number(math.NaN())
	}
	x, y := f.left.compute(t), f.right.constant
	if !f.right.isConstant() {
		y = f.right.compute(t)
	}
	return applyBasic(f.symbol, x, y)
}

// term is an operand, with its formula if it has one.
type term struct {
	stepwise operand
	formula  *formula
}

// fastest tries the formula first. It goes step by step after a NaN, and where the run must stop at one of the operators.
func (e term) fastest() operand {
	f, stepwise := e.formula, e.stepwise
	if f == nil || f.operators == 0 {
		return stepwise
	}
	return func(t *Thread) (Number, Value) {
		n := f.compute(t)
		steps := t.steps + f.operators*boxOverhead*t.rules.OverheadSteps
		if n != n || steps > t.limits.Steps {
			return stepwise(t)
		}
		t.steps, t.place = steps, f.place
		return n, unboxed{}
	}
}
