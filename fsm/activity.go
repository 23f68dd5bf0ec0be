package fsm

// Activity counts what has happened on one copy of the data. It is no part of the state.
type Activity struct {
	// Hits and Misses are the keys that reads found, and did not find.
	Hits, Misses int64
	ExpiredKeys  int64
	// Refusals rises whenever maxmemory, maxdisk or a max-length refuses a write.
	Refusals int64
}

// TakeActivity returns the counts since it was last called.
func (m *Machine) TakeActivity() Activity {
	taken := Activity{m.env.Hits, m.env.Misses, m.keys.Expired, m.env.Refusals}
	m.env.Hits, m.env.Misses, m.keys.Expired, m.env.Refusals = 0, 0, 0, 0
	return taken
}
