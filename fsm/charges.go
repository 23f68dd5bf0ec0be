package fsm

import "raftlist/fsm/entry"

// setVersion puts a version's rules in force, for the data that is there too.
func (m *Machine) setVersion(version entry.Version) {
	if m.rules.version == version {
		return
	}
	m.rules = rulesByVersion[version]
	m.keys.SetCharges(m.rules.charges)
	m.queues.SetCharges(m.rules.charges)
}

// charged is the machine as its quota sees it.
type charged struct{ m *Machine }

func (c charged) DataBytes() int64    { return c.m.keys.Bytes() + c.m.queues.Bytes() }
func (c charged) CacheBytes() int64   { return c.m.scripts.Bytes() }
func (c charged) BacklogBytes() int64 { return c.m.keys.BacklogBytes() }
