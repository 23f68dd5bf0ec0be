package resp

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"raftlist/fsm/reply"
	"raftlist/transport/pause"
)

const (
	masterName      = "raftlist"
	errNoSuchMaster = "ERR No such master with that name"
	errNoMaster     = "IDONTKNOW this node knows no leader; ask another"
	// A question for the master is held for masterPatience at most, and tried again after each masterPause.
	masterPatience = 2 * time.Second
	masterPause    = 10 * time.Millisecond
)

// Endpoint is where clients reach a node.
type Endpoint struct {
	Node       uint64
	Host, Port string
}

// Directory is what Sentinel clients are told.
type Directory struct {
	// Master is the node that they should use. It is zero while none is known.
	Master Endpoint
	// Refer calls Expect on the master's server.
	Refer func(ctx context.Context, client netip.Addr) error
	// Others are the members other than this node.
	Others []Endpoint
	Quorum int
	// CutOff says that this node has had no way to a majority for longer than an election takes.
	CutOff bool

	// named is the last master that there was.
	named Endpoint
}

func (d *Directory) hasMaster() bool { return d != nil && d.Master != Endpoint{} }

// Announce replaces the directory, and tells subscribers if the master has a new address. While
// the node is cut off it also hangs up on Sentinel clients. One goroutine calls it.
func (s *Server) Announce(d Directory) {
	var old Endpoint
	if before := s.directory.Load(); before != nil {
		old = before.named
	}
	d.named = cmp.Or(d.Master, old)
	s.directory.Store(&d)
	if now := d.named; old.Host != now.Host || old.Port != now.Port {
		old = cmp.Or(old, now)
		s.Publish("+switch-master", strings.Join([]string{masterName, old.Host, old.Port, now.Host, now.Port}, " "))
	}
	if s.referrals.cutOff.Store(d.CutOff); d.CutOff {
		for _, c := range s.unorderedClients() {
			if c.referred {
				// As when the client stops sending, what has been read is still answered, and a wait takes nothing.
				_ = c.socket.tcp.CloseRead() // It fails only if the connection has ended.
			}
		}
	}
}

// CutOff repeats what was last announced.
func (s *Server) CutOff() bool { return s.referrals.cutOff.Load() }

// directoryOf returns nil for a name that is not the master's. Clients believe the first sentinel that names
// a master, so this sits out an election rather than guess, and gives the master time to hear of the client.
func (c *connection) directoryOf(name string) *Directory {
	if name != masterName {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.life, masterPatience)
	defer cancel()
	for {
		d := c.server.directory.Load()
		if d == nil || ctx.Err() != nil || d.hasMaster() && c.refer(ctx, d) == nil || d.CutOff {
			return d
		}
		pause.For(ctx, masterPause)
	}
}

func (c *connection) refer(ctx context.Context, d *Directory) error {
	r, made := &c.server.referrals, referral{hostOf(c.socket.tcp), d.Master.Node}
	if r.inUse.Store(true); r.made.has(made) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, referralReuse)
	defer cancel()
	err := d.Refer(ctx, made.client)
	if err == nil {
		r.made.add(made, referralReuse)
	}
	return err
}

func (c *connection) sentinelAddress(args [][]byte) {
	d := c.directoryOf(string(args[2]))
	if !d.hasMaster() {
		c.out.NullArray()
		return
	}
	c.out.Array(2)
	c.out.BulkString(d.Master.Host)
	c.out.BulkString(d.Master.Port)
}

func (c *connection) sentinelMasters([][]byte) {
	d := c.directoryOf(masterName)
	if !d.hasMaster() {
		c.out.Array(0)
		return
	}
	c.out.Array(1)
	d.writeMaster(&c.out)
}

// aboutMaster makes a handler for a subcommand that takes the master's name.
func aboutMaster(write func(*Directory, *reply.Writer)) handler {
	return handler{run: func(c *connection, args [][]byte) {
		if d := c.directoryOf(string(args[2])); d != nil {
			write(d, &c.out)
		} else {
			c.out.Error(errNoSuchMaster)
		}
	}}
}

func (d *Directory) writeMaster(out *reply.Writer) {
	if !d.hasMaster() {
		out.Error(errNoMaster)
		return
	}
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
