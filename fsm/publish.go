package fsm

import "raftlist/fsm/codec"

var publishCommands []*Command

type subscriptions struct{}
type frozenSubscriptions struct{}

func newSubscriptions() *subscriptions             { return &subscriptions{} }
func (*subscriptions) freeze() frozenSubscriptions { return frozenSubscriptions{} }
func (*subscriptions) decode(*codec.Reader)        {}
func (frozenSubscriptions) encode(*codec.Writer)   {}
