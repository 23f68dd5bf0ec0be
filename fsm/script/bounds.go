package script

import (
	"fmt"
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/quota"
	"raftlist/fsm/script/lua"
)

// Bounds are the limits that a version puts on a script.
type Bounds struct {
	// limits also gives the size that the op's reply may reach.
	limits func(*command.Call, *quota.Quota) (limits lua.Limits, replySize int)
	// explain gives the error for a limit.
	explain func(lua.Limit, lua.Limits) string
	// shared has a script and its commands count steps together, and stop at each other's limits.
	shared bool
	// boundsArguments holds a script's commands to MaxElementBytes, as connections hold a client's.
	boundsArguments bool
}

// FixedBounds are the same for every script.
func FixedBounds() Bounds { return Bounds{limits: fixedLimits, explain: explainFixedBound} }

// ScaledBounds follow the members' memory and the limit factor.
func ScaledBounds() Bounds {
	return Bounds{limits: scaledLimits, explain: explainScaledBound, shared: true, boundsArguments: true}
}

func fixedLimits(*command.Call, *quota.Quota) (lua.Limits, int) {
	return lua.Limits{Steps: 40_000_000, Bytes: 128 << 20, Depth: 500, Stack: 1 << 20, Results: 8000}, math.MaxInt
}

func explainFixedBound(limit lua.Limit, _ lua.Limits) string {
	switch limit {
	case lua.StepLimit:
		return "ERR the script passed its limit of 10000000 steps; do less in one script"
	case lua.MemoryLimit:
		return "ERR the script passed its limit of 128 MiB allocated; do less in one script"
	case lua.DepthLimit:
		return "ERR the script passed its limit on nested calls and values"
	}
	return "ERR the script met a fault in the interpreter; please report it"
}

func scaledLimits(c *command.Call, q *quota.Quota) (lua.Limits, int) {
	factor := q.LimitFactor
	return lua.Limits{
		Steps: c.StepsLeft(), Bytes: factor * int(scriptMemory(q)),
		Depth: factor * 20_000, Stack: factor << 20, Results: factor * 8000,
	}, c.ReplyLimit
}

// scriptMemory is what a script may hold at once.
func scriptMemory(q *quota.Quota) int64 {
	const least, spare, most = 16 << 20, 128 << 20, 2 << 30
	// However low maxmemory is, a script can read all of the data, which takes it twice for a moment.
	wanted := spare + 2*min(q.MemoryLimit(), most)
	// However high it is, the script, what undoes it, and garbage must each fit beside the data.
	smallest := q.SmallestMemory
	return max(min(wanted, most, smallest/4, (smallest-q.UsedBytes())/3), least)
}

func explainScaledBound(limit lua.Limit, limits lua.Limits) string {
	const advice = ", and nothing was changed; do less in one script, or raise " + quota.LimitFactorSetting + " with CONFIG SET"
	switch limit {
	case lua.StepLimit:
		return fmt.Sprintf("ERR the script passed its limit of %d steps%s", limits.Steps, advice)
	case lua.MemoryLimit:
		return fmt.Sprintf("ERR the script passed its limit of %d MiB in use%s", limits.Bytes>>20, advice)
	case lua.DepthLimit:
		return "ERR the script passed its limit on nested calls and values" + advice
	case lua.ResultsLimit:
		return fmt.Sprintf("ERR too many results to unpack: the script passed its limit of %d values at once%s", limits.Results, advice)
	case lua.SourceLimit:
		return "ERR loadstring was given a source that is too long or too complex, and nothing was changed"
	}
	return "ERR the script met a fault in the interpreter, and nothing was changed; please report it"
}
