package command

import (
	"slices"
)

// PutBacks gathers the arguments that restore popped elements into commands of about a MiB.
type PutBacks struct {
	// Prefix starts each command.
	Prefix   [][]byte
	Commands [][][]byte
	room     int
}

// Add appends one element's arguments. A cost of a few bytes each also keeps a command well within MaxArguments.
func (p *PutBacks) Add(cost int, args ...[]byte) {
	const commandBytes = 1 << 20
	if cost > p.room {
		p.Commands, p.room = append(p.Commands, slices.Clone(p.Prefix)), commandBytes
	}
	last := len(p.Commands) - 1
	p.Commands[last], p.room = append(p.Commands[last], args...), p.room-cost
}

// PutBackEach returns the commands that restore elements, which are given in the order they were popped.
func PutBackEach(verb string, key []byte, popped [][]byte) [][][]byte {
	const elementCost = 8
	putBacks := PutBacks{Prefix: [][]byte{[]byte(verb), key}}
	for _, element := range slices.Backward(popped) {
		putBacks.Add(len(element)+elementCost, element)
	}
	return putBacks.Commands
}
