package fsm

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/quota"
	"raftlist/fsm/script"
	"raftlist/fsm/script/lua"
)

// rules is all that differs between versions, apart from Row.Since. A released version's rules never change.
type rules struct {
	version entry.Version
	command.Rules
	charges keyspace.Charges
	// undoes says that a script or transaction that meets a limit of ours is undone whole.
	undoes bool
	// ordinarySteps of each command do not count towards the end of a run or batch, whose size bounds them.
	ordinarySteps int
	// Each timerSteps of a timer's work count as another timer.
	timerSteps int
	// lastPopBytes bounds the replies that are kept to the pops of each member's recent batches.
	lastPopBytes int
	script       script.Rules
}

var rulesByVersion = [entry.Newest + 1]*rules{
	1: {
		version: 1, timerSteps: 256,
		Rules: command.Rules{OpSteps: 128 << 20, TooMuchWork: "ERR the transaction has done too much work to go on; split it"},
		script: script.Rules{
			Evaluator:         lua.Rules{OperationSteps: 4, MatchSteps: 4, AllocatedBytes: 32},
			Libraries:         []script.Library{script.BasicRedis(), script.BasicCJSON()},
			CommandOperations: 30, ArgumentOperations: 10,
			Bounds: script.FixedBounds(),
		},
	},
	2: {
		version: 2, undoes: true, ordinarySteps: 512, timerSteps: 2048, lastPopBytes: 64 << 20,
		charges: keyspace.Charges{CountsBacklog: true, CountsOverhead: true, Expiry: 48},
		Rules: command.Rules{
			WeighsAllWork: true, OpSteps: 500_000_000, PagesLongMembers: true, SteersQueues: true, HoldsBacklog: true,
			TooMuchWork: "ERR too much work for one transaction, script or command; split it, or raise " + quota.LimitFactorSetting,
		},
		script: script.Rules{
			// BenchmarkRunaway times the worst loops against these costs.
			Evaluator: lua.Rules{
				OperationSteps: 2, MatchSteps: 1, AllocatedBytes: 16, OverheadSteps: 1, LevelBytes: 256,
				SkipsToLiterals: true, FreesGarbage: true, ReportsEveryLimit: true, HashesTables: true, Complete: true,
			},
			Libraries:         []script.Library{script.Redis(), script.CJSON(), script.MessagePack(), script.Struct()},
			CommandOperations: 8, ArgumentOperations: 3,
			JSONDepth: 1000, ObeysShebang: true, AllReplyTypes: true, NamesUnknownCommands: true,
			Bounds: script.ScaledBounds(),
		},
	},
}

// Version is that of the last entry, and so the cluster's.
func (m *Machine) Version() entry.Version { return m.rules.version }

// resolve returns the command that arguments name, or nil if the version in force has none.
func (m *Machine) resolve(args [][]byte) *command.Row {
	if row := m.commands.Resolve(args); row != nil && row.Since <= m.rules.version {
		return row
	}
	return nil
}

// turnSteps is the part of the steps of so many commands by which connections take turns.
func (r *rules) turnSteps(steps, commands int) int { return max(steps-commands*r.ordinarySteps, 0) }
