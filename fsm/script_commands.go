package fsm

import "raftlist/fsm/codec"

var scriptCommands []*Command

type scripts struct{}
type frozenScripts struct{}

func newScripts() *scripts                 { return &scripts{} }
func (*scripts) freeze() frozenScripts     { return frozenScripts{} }
func (*scripts) decode(*codec.Reader)      {}
func (frozenScripts) encode(*codec.Writer) {}
