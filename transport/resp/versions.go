package resp

import (
	"fmt"
	"strings"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/transport/resp/commands"
)

// FollowVersions gives the server a source that never waits. Call it before Serve.
func (s *Server) FollowVersions(source func() commands.Versions) { s.versions = source }

// tooNew returns the error for a command that the cluster's version lacks, or else nothing.
func (s *Server) tooNew(command *command.Row, name string) string {
	if command.Since <= entry.Oldest {
		return ""
	}
	versions := s.versions()
	if command.Since <= versions.Cluster {
		return ""
	}
	remedy := "it rises once every member runs a newer raftlist"
	if len(versions.Outdated) > 0 {
		remedy = "upgrade or bring back " + strings.Join(versions.Outdated, ", ")
	}
	return fmt.Sprintf("ERR '%s' needs cluster version %d, and this cluster has version %d: %s", name, command.Since, versions.Cluster, remedy)
}
