package fsm

import (
	"raftlist/fsm/entry"
	"raftlist/fsm/script"
	"raftlist/fsm/script/lua"
)

// rules is all that differs between versions, apart from Command.Since. A released version's rules never change.
type rules struct {
	version entry.Version
	// undoes says that a script or transaction that meets a limit of ours is undone whole.
	undoes bool
	// weighsAllWork says that a step is a bounded amount of work, whatever the command and the lengths.
	weighsAllWork bool
	// ordinarySteps of each command do not count towards the end of a run or batch, whose size bounds them.
	ordinarySteps int
	// Each timerSteps of a timer's work count as another timer.
	timerSteps int
	// opSteps bounds the work of a transaction or script, before the limit factor.
	opSteps     int
	tooMuchWork string
	// lastPopBytes bounds the replies that are kept to the pops of each member's last batch.
	lastPopBytes int
	script       scriptRules
}

var rulesByVersion = [entry.Newest + 1]*rules{
	1: {
		version: 1, timerSteps: 256, opSteps: 128 << 20,
		tooMuchWork: "ERR the transaction has done too much work to go on; split it",
		script: scriptRules{
			Rules: script.Rules{
				Evaluator:         lua.Rules{OperationSteps: 4, MatchSteps: 4, AllocatedBytes: 32},
				Libraries:         []script.Library{script.Redis(), script.CJSON()},
				CommandOperations: 30, ArgumentOperations: 10,
			},
			bounds:  fixedScriptBounds,
			explain: explainFixedBound,
		},
	},
	2: {
		version: 2, undoes: true, weighsAllWork: true, ordinarySteps: 512, timerSteps: 2048, opSteps: 500_000_000,
		tooMuchWork:  "ERR too much work for one transaction, script or command; split it, or raise " + LimitFactorSetting,
		lastPopBytes: 64 << 20,
		script: scriptRules{
			Rules: script.Rules{
				// BenchmarkRunaway times the worst loops against these costs.
				Evaluator: lua.Rules{
					OperationSteps: 2, MatchSteps: 1, AllocatedBytes: 16, OverheadSteps: 1, LevelBytes: 256, SmallTable: 8,
					SkipsToLiterals: true, FreesGarbage: true, ReportsEveryLimit: true,
				},
				Libraries:         []script.Library{script.Redis(), script.CJSON()},
				CommandOperations: 8, ArgumentOperations: 3,
				JSONDepth: 1000,
			},
			bounds:          scaledScriptBounds,
			explain:         explainScaledBound,
			sharesLimits:    true,
			boundsArguments: true,
		},
	},
}

// Version is that of the last entry, and so the cluster's.
func (m *Machine) Version() entry.Version { return m.rules.version }

// resolve returns the command that arguments name, or nil if the version in force has none.
func (m *Machine) resolve(args [][]byte) *Command {
	if command := m.commands.Resolve(args); command != nil && command.Since <= m.rules.version {
		return command
	}
	return nil
}

// turnSteps is the part of the steps of so many commands by which connections take turns.
func (r *rules) turnSteps(steps, commands int) int { return max(steps-commands*r.ordinarySteps, 0) }
