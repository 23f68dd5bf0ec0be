// Package command describes commands.
package command

import "raftlist/fsm"

type Row = fsm.Command
type Keys = fsm.Keys
type Table = fsm.Table

const Write = fsm.Write
const ReadOnly = fsm.ReadOnly
const Grows = fsm.Grows
const Blocking = fsm.Blocking
const Fast = fsm.Fast
const Admin = fsm.Admin
const Internal = fsm.Internal
const MaxElementBytes = fsm.MaxElementBytes
const MaxCommandBytes = fsm.MaxCommandBytes
const MaxArguments = fsm.MaxArguments
