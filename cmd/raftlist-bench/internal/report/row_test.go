package report

import (
	"math"
	"testing"
)

func TestRowSaysWhichBarIsReached(t *testing.T) {
	for want, row := range map[string]Row{
		"1.0 | 0.7 | 0.9 | goal": {Value: 1, Bars: AtLeast(0.7, 0.9)},
		"0.7 | 0.7 | 0.9 | must": {Value: 0.7, Bars: AtLeast(0.7, 0.9)},
		"0.7 | 0.7 | 0.9 | NO":   {Value: 0.69, Bars: AtLeast(0.7, 0.9)},
		"0.0 | 5.0 | 0.0 | goal": {Bars: AtMost(5, 0)},
		"6.0 | 5.0 | 1.0 | NO":   {Value: 6, Bars: AtMost(5, 1)},
		"NaN | 5.0 | 1.0 | NO":   {Value: math.NaN(), Bars: AtMost(5, 1)},
		"2.0 | - | 1.0 | no":     {Value: 2, Bars: AtMost(None, 1)},
		"3.0 | | |":              {Value: 3},
	} {
		row.Name, row.Format, row.How = "name", "%.1f", "how"
		if want = "| name | " + want + " | how |"; row.String() != want {
			t.Errorf("got  %s\nwant %s", row, want)
		}
	}
}
