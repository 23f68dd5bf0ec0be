package fsm

import "raftlist/fsm/entry"

// rules is all that differs between versions, apart from Command.Since. A released version's rules never change.
type rules struct {
	version entry.Version
	// undoes says that a script or transaction that meets a limit of ours is undone whole.
	undoes bool
	// opSteps bounds the work of a transaction or script, before the limit factor.
	opSteps     int
	tooMuchWork string
}

var rulesByVersion = [entry.Newest + 1]*rules{
	1: {version: 1, opSteps: 128 << 20,
		tooMuchWork: "ERR the transaction has done too much work to go on; split it"},
	2: {version: 2, undoes: true, opSteps: 500_000_000,
		tooMuchWork: "ERR too much work for one transaction, script or command; split it, or raise " + LimitFactorSetting},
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

func (m *Machine) stepLimit() int { return m.rules.opSteps * m.limitFactor }
