// Package grow lengthens slices that have an item for each key or element of a large value.
package grow

import (
	"runtime"
	"slices"
)

// stretch is how many items are copied at a time: a few milliseconds' worth at most.
const stretch = 1 << 16

// Append is append, but lets other goroutines run while it moves a long slice. The built-in copies in one
// go, which holds up the garbage collector and with it the whole process, for long enough to lose a leader.
func Append[T any](items []T, item T) []T {
	if len(items) == cap(items) && len(items) > stretch {
		items = moved(items)
	}
	return append(items, item)
}

func moved[T any](items []T) []T {
	larger := make([]T, 0, len(items)+len(items)/2)
	for part := range slices.Chunk(items, stretch) {
		larger = append(larger, part...)
		runtime.Gosched()
	}
	return larger
}
