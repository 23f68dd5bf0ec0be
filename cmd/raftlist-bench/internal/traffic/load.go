// Package traffic puts load on servers that speak Redis's protocol, checks the replies and times them.
package traffic

import (
	"fmt"
	"time"
)

// Load is the shape of one measurement.
type Load struct {
	Clients  int           `default:"50" help:"Connections."`
	Pipeline int           `default:"16" help:"Commands that each connection sends before it reads."`
	Size     int           `default:"100" help:"Bytes in an element."`
	Duration time.Duration `default:"2s" help:"Length of one measurement."`
	ListMiB  int           `name:"list-mib" default:"64" help:"Most MiB to keep in a list; the clock stops while it is emptied or refilled."`
}

func (l Load) Describe(rounds int) string {
	return fmt.Sprintf("%d clients, pipeline depth %d, %d-byte elements; medians of %d rounds of %v", l.Clients, l.Pipeline, l.Size, rounds, l.Duration)
}

// elementOverheadBytes is a rough cost of storing an element, so that tiny ones are bounded too.
const elementOverheadBytes = 16

// MaxElements is how many elements fit in the memory allowed.
func (l Load) MaxElements() int { return l.ListMiB << 20 / (l.Size + elementOverheadBytes) }

// StandardLoad is the shape that other measurements start from.
func StandardLoad(duration time.Duration) Load {
	return Load{Clients: 50, Pipeline: 16, Size: 100, Duration: duration, ListMiB: 64}
}

func (l Load) Shaped(clients, pipeline int) Load {
	l.Clients, l.Pipeline = clients, pipeline
	return l
}
