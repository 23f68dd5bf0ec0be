package fsm

import "raftlist/fsm/entry"

// rules is all that differs between versions, apart from Command.Since. A released version's rules never change.
type rules struct {
	version entry.Version
}

var rulesByVersion = [entry.Newest + 1]*rules{
	1: {version: 1},
	2: {version: 2},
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
