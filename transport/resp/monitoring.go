package resp

import "raftlist/transport/resp/monitor"

// monitoring is a connection's MONITOR. Its lines flow only while the connection awaits input, so they never split a reply.
type monitoring struct {
	// watcher is nil unless the client watches.
	watcher *monitor.Watcher

	feed   *monitor.Feed
	handle *handle
}

// Start implements commands.Monitor, as does Stop.
func (m *monitoring) Start() { m.watcher = m.feed.Watch(m.handle) }

func (m *monitoring) Stop() {
	m.watcher.Stop()
	m.watcher = nil
}
