package fsm

// Members returns what is known of each member.
func (m *Machine) Members() []Member {
	all := make([]Member, len(m.members))
	for i, member := range m.members {
		all[i] = member.Member
	}
	return all
}
