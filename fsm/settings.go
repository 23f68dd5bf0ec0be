package fsm

import (
	"strconv"

	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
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

const (
	// LimitFactorSetting multiplies the bounds on a script or transaction, by up to MaxLimitFactor.
	LimitFactorSetting = "script-limit-factor"
	MaxLimitFactor     = 1000

	limitFactorSince entry.Version = 2
)

var settingCommands = []*Command{
	{Name: GetMaxMemory, Arity: 1, Flags: Internal, run: getMaxMemory},
	{Name: SetMaxMemory, Arity: 2, Flags: Internal, run: setMaxMemory},
	{Name: GetLimitFactor, Arity: 1, Flags: Internal, Since: limitFactorSince, run: getLimitFactor},
	{Name: SetLimitFactor, Arity: 2, Flags: Internal, Since: limitFactorSince, run: setLimitFactor},
}

// settings are the operator's choices that change results.
type settings struct {
	// maxMemory is the limit that was set, or 0 for the default.
	maxMemory   int64
	limitFactor int
}

func defaultSettings() settings { return settings{limitFactor: 1} }

func getMaxMemory(c *call) { c.out.BulkString(strconv.FormatInt(c.machine.memoryLimit(), 10)) }

func setMaxMemory(c *call) {
	bytes, err := strconv.ParseUint(string(c.args[1]), 10, 63)
	if err != nil {
		c.out.Error(errNotInteger)
		return
	}
	c.machine.maxMemory = int64(bytes)
	c.out.OK()
}

func getLimitFactor(c *call) { c.out.BulkString(strconv.Itoa(c.machine.limitFactor)) }

func setLimitFactor(c *call) {
	factor, err := strconv.Atoi(string(c.args[1]))
	if err != nil || factor < 1 || factor > MaxLimitFactor {
		c.out.Error(errNotInteger)
		return
	}
	c.machine.limitFactor = factor
	c.out.OK()
}

func (s settings) encode(w *codec.Writer, version entry.Version) {
	w.Int(s.maxMemory)
	if version >= limitFactorSince {
		w.Count(s.limitFactor)
	}
}

func decodeSettings(r *codec.Reader, version entry.Version) settings {
	s := defaultSettings()
	s.maxMemory = r.Int()
	if version >= limitFactorSince {
		s.limitFactor = r.Below(MaxLimitFactor + 1)
		r.Require(s.limitFactor > 0, "limit factor")
	}
	return s
}
