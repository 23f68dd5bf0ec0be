package fsm

import (
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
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
	// GetMaxDisk and SetMaxDisk are as those for memory.
	GetMaxDisk = "raftlist.maxdisk"
	SetMaxDisk = "raftlist.setmaxdisk"
)

const reportDisk = "raftlist.disk"

// DiskReport is the op that tells how many bytes a node's disk has for data.
// From another node, it counts only if nothing is known of that disk yet.
func DiskReport(node uint64, bytes int64) entry.Op {
	return entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte(reportDisk), strconv.AppendInt(nil, bytes, 10), strconv.AppendUint(nil, node, 10)}}}}
}

// settings has the handlers of those commands.
type settings struct {
	quota    *quota.Quota
	noteDisk func(sender, node uint64, bytes int64)
}

func (s settings) module() command.Module {
	return command.Module{Rows: []*command.Row{
		{Name: GetMaxMemory, Arity: 1, Flags: command.Internal, Run: getBytes(s.quota.MemoryLimit)},
		{Name: SetMaxMemory, Arity: 2, Flags: command.Internal, Run: setBytes(&s.quota.MaxMemory)},
		{Name: GetLimitFactor, Arity: 1, Flags: command.Internal, Since: quota.LimitFactorSince, Run: s.getLimitFactor},
		{Name: SetLimitFactor, Arity: 2, Flags: command.Internal, Since: quota.LimitFactorSince, Run: s.setLimitFactor},
		{Name: GetMaxDisk, Arity: 1, Flags: command.Internal, Since: quota.DiskSince, Run: getBytes(s.quota.DiskLimit)},
		{Name: SetMaxDisk, Arity: 2, Flags: command.Internal, Since: quota.DiskSince, Run: setBytes(&s.quota.MaxDisk)},
		{Name: reportDisk, Arity: 3, Flags: command.Internal, Since: quota.DiskSince, Run: s.reportDisk},
	}}
}

func getBytes(limit func() int64) func(*command.Call) {
	return func(c *command.Call) { c.Out.BulkString(strconv.FormatInt(limit(), 10)) }
}

func setBytes(limit *int64) func(*command.Call) {
	return func(c *command.Call) {
		if bytes, ok := acceptBytes(c); ok {
			*limit = bytes
		}
	}
}

func (s settings) reportDisk(c *command.Call) {
	node, _ := strconv.ParseUint(string(c.Args[2]), 10, 64) // No member has the id that an error gives.
	if bytes, ok := acceptBytes(c); ok && bytes > 0 {
		s.noteDisk(c.Client.Node, node, bytes)
	}
}

// acceptBytes reads the argument, and answers OK or an error.
func acceptBytes(c *command.Call) (bytes int64, ok bool) {
	n, err := strconv.ParseUint(string(c.Args[1]), 10, 63)
	if err != nil {
		c.Out.Error(command.ErrNotInteger)
		return 0, false
	}
	c.Out.OK()
	return int64(n), true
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
