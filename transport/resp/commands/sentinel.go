package commands

import (
	"fmt"
	"slices"
	"strconv"

	"raftlist/fsm/reply"
	"raftlist/transport/resp/sentinel"
)

const (
	errNoSuchMaster = "ERR No such master with that name"
	errNoMaster     = "IDONTKNOW this node knows no leader; ask another"
)

func directoryOf(c *Call, name string) *sentinel.Directory {
	return c.Node.sentinel.Lookup(c.Socket.Life(), name, c.Socket.RemoteAddr())
}

func sentinelAddress(c *Call, args [][]byte) {
	d := directoryOf(c, string(args[2]))
	if !d.HasMaster() {
		c.Out.NullArray()
		return
	}
	c.Out.Array(2)
	c.Out.BulkString(d.Master.Host)
	c.Out.BulkString(d.Master.Port)
}

func sentinelMasters(c *Call, _ [][]byte) {
	d := directoryOf(c, sentinel.MasterName)
	if !d.HasMaster() {
		c.Out.Array(0)
		return
	}
	c.Out.Array(1)
	writeMaster(d, c.Out)
}

// aboutMaster makes a handler for a subcommand that takes the master's name.
func aboutMaster(write func(*sentinel.Directory, *reply.Writer)) handler {
	return func(c *Call, args [][]byte) {
		if d := directoryOf(c, string(args[2])); d != nil {
			write(d, c.Out)
		} else {
			c.Out.Error(errNoSuchMaster)
		}
	}
}

func writeMaster(d *sentinel.Directory, out *reply.Writer) {
	if !d.HasMaster() {
		out.Error(errNoMaster)
		return
	}
	writeEndpoint(d.Master, out, sentinel.MasterName, "master", "role-reported", "master", "num-slaves", "0",
		"num-other-sentinels", strconv.Itoa(len(d.Others)), "quorum", strconv.Itoa(d.Quorum))
}

func writeSentinels(d *sentinel.Directory, out *reply.Writer) {
	out.Array(len(d.Others))
	for _, other := range d.Others {
		writeEndpoint(other, out, redisID(other.Node), "sentinel")
	}
}

// writeReplicas lists none: clients expect a replica to say so in ROLE, and every node says master.
func writeReplicas(_ *sentinel.Directory, out *reply.Writer) { out.Array(0) }

// redisID gives one of our ids the length that Redis's have.
func redisID(id uint64) string { return fmt.Sprintf("%040x", id) }

func writeEndpoint(e sentinel.Endpoint, out *reply.Writer, name, flags string, more ...string) {
	fields := append([]string{"name", name, "ip", e.Host, "port", e.Port, "runid", redisID(e.Node), "flags", flags}, more...)
	out.Map(len(fields) / 2)
	for field := range slices.Chunk(fields, 2) {
		writeField(out, field[0], field[1])
	}
}
