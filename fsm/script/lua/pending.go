package lua

import "math"

const seriesSteps = 30

func power(a, b float64) float64        { return math.Pow(a, b) }
func stringLibrary() *Table             { return Library(nil, nil) }
func tableLibrary() *Table              { return Library(nil, nil) }
func bitLibrary() *Table                { return Library(nil, nil) }
func mathLibrary(func() float64) *Table { return Library(nil, nil) }
