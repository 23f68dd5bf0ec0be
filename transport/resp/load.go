package resp

// Clients counts the open connections, and those of them that wait in line.
func (s *Server) Clients() (connected, blocked int) {
	clients := s.unorderedClients()
	for _, c := range clients {
		if c.wait.Load() != nil {
			blocked++
		}
	}
	return len(clients), blocked
}

// Stopping reports whether Shutdown has begun.
func (s *Server) Stopping() bool { return s.isStopping() }
