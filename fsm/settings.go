package fsm

import (
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/quota"
)

// Internal commands behind CONFIG GET and CONFIG SET. Those that get reply with a string.
const (
	// GetMaxMemory replies with the limit in force.
	GetMaxMemory = "raftlist.maxmemory"
	// SetMaxMemory takes a number of bytes; 0 restores the default.
	SetMaxMemory   = "raftlist.setmaxmemory"
	GetLimitFactor = "raftlist.limitfactor"
	SetLimitFactor = "raftlist.setlimitfactor"
)

// settings has the handlers of those commands.
type settings struct{ quota *quota.Quota }

func (s settings) module() command.Module {
	return command.Module{Rows: []*command.Row{
		{Name: GetMaxMemory, Arity: 1, Flags: command.Internal, Run: s.getMaxMemory},
		{Name: SetMaxMemory, Arity: 2, Flags: command.Internal, Run: s.setMaxMemory},
		{Name: GetLimitFactor, Arity: 1, Flags: command.Internal, Since: quota.LimitFactorSince, Run: s.getLimitFactor},
		{Name: SetLimitFactor, Arity: 2, Flags: command.Internal, Since: quota.LimitFactorSince, Run: s.setLimitFactor},
	}}
}

func (s settings) getMaxMemory(c *command.Call) {
	c.Out.BulkString(strconv.FormatInt(s.quota.MemoryLimit(), 10))
}

func (s settings) setMaxMemory(c *command.Call) {
	bytes, err := strconv.ParseUint(string(c.Args[1]), 10, 63)
	if err != nil {
		c.Out.Error(command.ErrNotInteger)
		return
	}
	s.quota.MaxMemory = int64(bytes)
	c.Out.OK()
}

func (s settings) getLimitFactor(c *command.Call) {
	c.Out.BulkString(strconv.Itoa(s.quota.LimitFactor))
}

func (s settings) setLimitFactor(c *command.Call) {
	factor, err := strconv.Atoi(string(c.Args[1]))
	if err != nil || factor < 1 || factor > quota.MaxLimitFactor {
		c.Out.Error(command.ErrNotInteger)
		return
	}
	s.quota.LimitFactor = factor
	c.Out.OK()
}
