package resp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"raftlist/fsm/reply"
	"raftlist/transport/pause"
	"raftlist/transport/resp/sentinel"
)

const (
	masterName      = "raftlist"
	errNoSuchMaster = "ERR No such master with that name"
	errNoMaster     = "IDONTKNOW this node knows no leader; ask another"
	// A question for the master is held for masterPatience at most, and tried again after each masterPause.
	masterPatience = 2 * time.Second
	masterPause    = 10 * time.Millisecond
)

// Announce replaces the directory, and tells subscribers if the master has a new address. While
// the node is cut off it also hangs up on Sentinel clients. One goroutine calls it.
func (s *Server) Announce(d sentinel.Directory) {
	old := s.master
	s.master = cmp.Or(d.Master, old)
	s.directory.Store(&d)
	if now := s.master; old.Host != now.Host || old.Port != now.Port {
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
func (c *connection) directoryOf(name string) *sentinel.Directory {
	if name != masterName {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.life, masterPatience)
	defer cancel()
	for {
		d := c.server.directory.Load()
		if d == nil || ctx.Err() != nil || d.HasMaster() && c.refer(ctx, d) == nil || d.CutOff {
			return d
		}
		pause.For(ctx, masterPause)
	}
}

func (c *connection) refer(ctx context.Context, d *sentinel.Directory) error {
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
	if !d.HasMaster() {
		c.out.NullArray()
		return
	}
	c.out.Array(2)
	c.out.BulkString(d.Master.Host)
	c.out.BulkString(d.Master.Port)
}

func (c *connection) sentinelMasters([][]byte) {
	d := c.directoryOf(masterName)
	if !d.HasMaster() {
		c.out.Array(0)
		return
	}
	c.out.Array(1)
	writeMaster(d, &c.out)
}

// aboutMaster makes a handler for a subcommand that takes the master's name.
func aboutMaster(write func(*sentinel.Directory, *reply.Writer)) handler {
	return handler{run: func(c *connection, args [][]byte) {
		if d := c.directoryOf(string(args[2])); d != nil {
			write(d, &c.out)
		} else {
			c.out.Error(errNoSuchMaster)
		}
	}}
}

func writeMaster(d *sentinel.Directory, out *reply.Writer) {
	if !d.HasMaster() {
		out.Error(errNoMaster)
		return
	}
	writeEndpoint(d.Master, out, masterName, "master", "role-reported", "master", "num-slaves", "0",
		"num-other-sentinels", strconv.Itoa(len(d.Others)), "quorum", strconv.Itoa(d.Quorum))
}

func writeSentinels(d *sentinel.Directory, out *reply.Writer) {
	out.Array(len(d.Others))
	for _, other := range d.Others {
		writeEndpoint(other, out, runID(other), "sentinel")
	}
}

// writeReplicas lists none: clients expect a replica to say so in ROLE, and every node says master.
func writeReplicas(_ *sentinel.Directory, out *reply.Writer) { out.Array(0) }

func runID(e sentinel.Endpoint) string { return fmt.Sprintf("%040x", e.Node) }

func writeEndpoint(e sentinel.Endpoint, out *reply.Writer, name, flags string, more ...string) {
	fields := append([]string{"name", name, "ip", e.Host, "port", e.Port, "runid", runID(e), "flags", flags}, more...)
	out.Map(len(fields) / 2)
	for field := range slices.Chunk(fields, 2) {
		writeField(out, field[0], field[1])
	}
}
