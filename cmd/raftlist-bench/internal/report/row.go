// Package report chooses what a benchmark measures, and prints each figure beside its bars.
package report

import "fmt"

// Row is a figure and what it is held against.
type Row struct {
	Name   string
	Value  float64
	Format string // of the value, with its unit
	Bars   Bars
	How    string // what was measured, with the figures behind a ratio
}

// Bars are the values that a figure must reach and should reach. The zero value sets none.
type Bars struct {
	must, goal float64
	sign       float64 // 1 if higher is better, and -1 if lower is
}

// None stands for a bar that a figure does not have.
const None = -1

// AtLeast gives bars for a rate.
func AtLeast(must, goal float64) Bars { return Bars{must, goal, 1} }

// AtMost gives bars for a cost.
func AtMost(must, goal float64) Bars { return Bars{must, goal, -1} }

// Heading begins a Markdown table of rows.
const Heading = "| figure | measured | must reach | goal | reached | how |\n|---|---|---|---|---|---|"

func (b Bars) verdict(value float64) string {
	reaches := func(bar float64) bool { return bar != None && b.sign*value >= b.sign*bar }
	switch {
	case reaches(b.goal):
		return "goal"
	case reaches(b.must):
		return "must"
	case b.must == None:
		return "no"
	default:
		return "NO"
	}
}

func (r Row) String() string {
	bar := func(value float64) string {
		if value == None {
			return "-"
		}
		return fmt.Sprintf(r.Format, value)
	}
	bars := "| |"
	if r.Bars != (Bars{}) {
		bars = bar(r.Bars.must) + " | " + bar(r.Bars.goal) + " | " + r.Bars.verdict(r.Value)
	}
	return fmt.Sprintf("| %s | "+r.Format+" | %s | %s |", r.Name, r.Value, bars, r.How)
}
