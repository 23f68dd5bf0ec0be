package resp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"raftlist/fsm/reply"
)

const (
	masterName      = "raftlist"
	errNoSuchMaster = "ERR No such master with that name"
)

// Endpoint is where clients reach a node.
type Endpoint struct {
	Node       uint64
	Host, Port string
}

// Directory is what Sentinel clients are told.
type Directory struct {
	// Master is the node that they should use.
	Master Endpoint
	// Others are the members other than this node.
	Others []Endpoint
	Quorum int
}

// Announce replaces the directory, and tells subscribers if the master's address has changed. One goroutine calls it.
func (s *Server) Announce(d Directory) {
	old, now := s.directory.Swap(&d), d.Master
	if old != nil && (old.Master.Host != now.Host || old.Master.Port != now.Port) {
		s.Publish("+switch-master", strings.Join([]string{masterName, old.Master.Host, old.Master.Port, now.Host, now.Port}, " "))
	}
}

// directoryOf returns nil for a name that is not the master's.
func (s *Server) directoryOf(name string) *Directory {
	if name != masterName {
		return nil
	}
	return s.directory.Load()
}

func (c *connection) sentinelAddress(args [][]byte) {
	d := c.server.directoryOf(string(args[2]))
	if d == nil {
		c.out.NullArray()
		return
	}
	c.out.Array(2)
	c.out.BulkString(d.Master.Host)
	c.out.BulkString(d.Master.Port)
}

func (c *connection) sentinelMasters([][]byte) {
	d := c.server.directoryOf(masterName)
	if d == nil {
		c.out.Array(0)
		return
	}
	c.out.Array(1)
	d.writeMaster(&c.out)
}

// aboutMaster makes a handler for a subcommand that takes the master's name.
func aboutMaster(write func(*Directory, *reply.Writer)) handler {
	return handler{run: func(c *connection, args [][]byte) {
		if d := c.server.directoryOf(string(args[2])); d != nil {
			write(d, &c.out)
		} else {
			c.out.Error(errNoSuchMaster)
		}
	}}
}

func (d *Directory) writeMaster(out *reply.Writer) {
	d.Master.write(out, masterName, "master", "role-reported", "master", "num-slaves", "0",
		"num-other-sentinels", strconv.Itoa(len(d.Others)), "quorum", strconv.Itoa(d.Quorum))
}

func (d *Directory) writeSentinels(out *reply.Writer) {
	out.Array(len(d.Others))
	for _, other := range d.Others {
		other.write(out, other.runID(), "sentinel")
	}
}

// writeReplicas lists none: clients expect a replica to say so in ROLE, and every node says master.
func (*Directory) writeReplicas(out *reply.Writer) { out.Array(0) }

func (e Endpoint) runID() string { return fmt.Sprintf("%040x", e.Node) }

func (e Endpoint) write(out *reply.Writer, name, flags string, more ...string) {
	fields := append([]string{"name", name, "ip", e.Host, "port", e.Port, "runid", e.runID(), "flags", flags}, more...)
	out.Map(len(fields) / 2)
	for field := range slices.Chunk(fields, 2) {
		writeField(out, field[0], field[1])
	}
}
