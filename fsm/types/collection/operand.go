package collection

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"raftlist/fsm/command"
)

// Scored is a member and its score.
type Scored struct {
	Score  float64
	Member string
}

// Source is a set or a sorted set, as their algebra sees both.
type Source interface {
	Len() int
	ScoreOf(member string) (score float64, found bool)
	// AllScored yields the members, in the same order on every node.
	AllScored(yield func(Scored) bool)
}

// Operand is a source, and what its scores are multiplied by.
type Operand struct {
	Weight float64
	source Source
	size   int
}

// missing stands for a key that does not exist.
type missing struct{}

func (missing) Len() int                       { return 0 }
func (missing) ScoreOf(string) (float64, bool) { return 0, false }
func (missing) AllScored(func(Scored) bool)    {}

// FindOperands answers with an error if one of the keys holds anything but an S.
func FindOperands[S Source](c *command.Call, names [][]byte) (operands []Operand, ok bool) {
	const setupSteps = 48
	c.Weigh(setupSteps + len(names)*command.ListedSteps)
	operands = make([]Operand, len(names))
	for i, name := range names {
		var source Source = missing{}
		if item := c.Find(name); item != nil {
			if source, ok = item.Value.(S); !ok {
				c.Out.Error(command.ErrWrongType)
				return nil, false
			}
		}
		operands[i] = Operand{1, source, source.Len()}
	}
	return operands, true
}

// sortBySize also decides the order in which scores are added, which Redis's results show.
func sortBySize(c *command.Call, operands []Operand) {
	rounds := bits.Len(uint(len(operands)))
	c.Weigh(len(operands) * rounds * rounds / 2)
	slices.SortStableFunc(operands, func(a, b Operand) int { return cmp.Compare(a.size, b.size) })
}

// weighted may be NaN. The conversion keeps a processor from fusing the product with a later sum, which would round differently.
func (o *Operand) weighted(score float64) float64 { return float64(score * o.Weight) }

// Aggregate is how a member's scores in several operands become one.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
)

// merge takes a next score that may be NaN. Of two zeros, Min and Max keep the first.
func (a Aggregate) merge(sofar, next float64) float64 {
	switch {
	case a == Sum:
		return numberOrZero(sofar + next)
	case a == Min && next < sofar, a == Max && next > sofar:
		return next
	}
	return sofar
}

func numberOrZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}
