package commands

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/block"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/transport/resp/hub"
	"raftlist/transport/resp/monitor"
	"raftlist/transport/resp/sentinel"
)

// Status is what INFO tells of the node.
type Status struct {
	Name    string
	Version string
	// State is "leader", "follower" or "candidate".
	State string
	// Leader is the leader's name, or empty if none is known.
	Leader       string
	Term         uint64
	Voters       int
	AppliedIndex uint64
	Data         fsm.Stats
	Activity     fsm.Activity
	Blocks       block.Usage
	// MemoryBytes is the memory that the node may use.
	MemoryBytes int64
}

// Versions says how far an upgrade has come.
type Versions struct {
	Cluster entry.Version
	// Outdated names the members that have not shown that they support entry.Newest.
	Outdated []string
	// Unknown says that the node has not found its cluster yet, whose version may be higher.
	Unknown bool
}

// Cluster is what commands ask of the rest of the node.
type Cluster interface {
	Status() Status
	// Digest summarises this node's state, and says at which log index.
	Digest() (index, digest uint64)
}

// Clients are the node's open connections.
type Clients interface {
	// All returns them oldest first.
	All() []Client
	// Unblock ends the wait of the connection with an id, as if by a timeout or else with an error, and reports whether it did.
	Unblock(id uint64, withError bool) bool
	Count() (connected, blocked int)
	Max() int
}

// Node is what the commands of all connections share. Finish setting it up before the first runs.
type Node struct {
	*Table
	Counters Counters
	Monitors *monitor.Feed
	Hub      *hub.Hub
	// Versions never waits.
	Versions func() Versions

	cluster  Cluster
	clients  Clients
	sentinel *sentinel.Service
	settings *settings
	slowLog  slowLog
	spikes   spikes
	// password is a digest, or nil if there is none.
	password []byte
	started  time.Time
	runID    [20]byte
}

// NewNode returns a node without a password, in a cluster of the newest version.
func NewNode(cluster Cluster, clients Clients, service *sentinel.Service) *Node {
	n := &Node{Table: NewTable(), cluster: cluster, clients: clients, sentinel: service, started: time.Now()}
	n.Monitors, n.settings = monitor.NewFeed(), newSettings(n)
	n.Versions = func() Versions { return Versions{Cluster: entry.Newest} }
	_, _ = rand.Read(n.runID[:]) // It never fails.
	return n
}

// Refusal returns the error for a command that a connection may not send with so many arguments, or else nothing.
func (n *Node) Refusal(command *Command, arguments int, authenticated, onlyListens bool) string {
	switch tooNew := n.tooNew(command.Row, command.Name); {
	case !command.Accepts(arguments):
		return command.ArityError()
	case !authenticated && !command.Has(beforeAuth):
		return errNoAuth
	case tooNew == "" && onlyListens && !command.Has(whileListening):
		return "ERR Can't execute '" + command.Name + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context"
	default:
		return tooNew
	}
}

// tooNew returns the error for a command that the cluster's version lacks, or else nothing.
func (n *Node) tooNew(command *command.Row, name string) string {
	if command.Since <= entry.Oldest {
		return ""
	}
	versions := n.Versions()
	// Without a cluster, the command waits for one like any other. The state machine refuses it if need be.
	if command.Since <= versions.Cluster || versions.Unknown {
		return ""
	}
	remedy := "it rises once every member runs a newer raftlist"
	if len(versions.Outdated) > 0 {
		remedy = "upgrade or bring back " + strings.Join(versions.Outdated, ", ")
	}
	return fmt.Sprintf("ERR '%s' needs cluster version %d, and this cluster has version %d: %s", name, command.Since, versions.Cluster, remedy)
}
