// Package resp serves client connections in Redis's protocol.
package resp

import (
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/session"
)

// Cluster is what connections need from their node.
type Cluster interface {
	// Open starts the session of a connection. Ids are never reused while the process lives.
	Open(conn uint64) session.Session
	Status() commands.Status
	// Digest summarises this node's state, and says at which log index.
	Digest() (index, digest uint64)
}
