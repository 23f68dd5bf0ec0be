package commands

import (
	"fmt"
	"slices"
	"strings"

	"raftlist/fsm/command"
	"raftlist/transport/resp/shard"
)

const (
	errClusterDisabled = "ERR This instance has cluster support disabled"
	// Given an error, clients ask the next node. Given an empty list of slots, ioredis and go-redis forget all nodes.
	errNoSlots = "CLUSTERDOWN this node cannot reach a majority of the cluster, and offers no slots; ask another"
)

type clusterSubcommand struct {
	command.Row
	run handler
}

// clusterSubcommands are not in the state machine's table, where they would change the errors that scripts get in version 1.
var clusterSubcommands = []clusterSubcommand{
	{command.Row{Name: "cluster|info", Arity: 2, Summary: "Says whether this node offers the slots."}, clusterInfo},
	{command.Row{Name: "cluster|slots", Arity: 2, Summary: "Gives the master of all slots, and its live replicas."}, clusterSlots},
	{command.Row{Name: "cluster|shards", Arity: 2, Summary: "Describes the one shard."}, clusterShards},
	{command.Row{Name: "cluster|nodes", Arity: 2, Summary: "Describes each member that has a cluster port."}, clusterNodes},
	{command.Row{Name: "cluster|replicas", Arity: 3, Syntax: "node-id", Summary: "Describes the replicas of the master."}, clusterReplicas},
	{command.Row{Name: "cluster|slaves", Arity: 3, Syntax: "node-id", Summary: "Is the older name of REPLICAS."}, clusterReplicas},
	{command.Row{Name: "cluster|myid", Arity: 2, Summary: "Returns this node's id."}, clusterMyID},
	{command.Row{Name: "cluster|myshardid", Arity: 2, Summary: "Returns the shard's id."}, clusterMyShardID},
	{command.Row{Name: "cluster|keyslot", Arity: 3, Syntax: "key", Summary: "Returns the hash slot of a key."}, clusterKeySlot},
	{command.Row{Name: "cluster|links", Arity: 2, Summary: "Lists nothing, since there is no cluster bus."}, clusterLinks},
	{command.Row{Name: "cluster|count-failure-reports", Arity: 3, Syntax: "node-id", Summary: "Returns 0, since nodes do not gossip."}, clusterFailureReports},
	{Row: *command.HelpRow("cluster", "server")},
}

// shardingSubcommands are those of Redis that move slots or nodes, or need keys to be indexed by slot.
var shardingSubcommands = strings.Fields(`addslots addslotsrange bumpepoch countkeysinslot delslots delslotsrange failover
	flushslots forget getkeysinslot meet replicate reset saveconfig set-config-epoch setslot`)

func cluster(c *Call, args [][]byte) {
	name := keyword(args[1])
	at := slices.IndexFunc(clusterSubcommands, func(sub clusterSubcommand) bool { return sub.Name == "cluster|"+name })
	switch {
	case c.Shard == nil:
		c.Out.Error(errClusterDisabled)
	case slices.Contains(shardingSubcommands, name):
		c.Out.Error("ERR CLUSTER " + strings.ToUpper(name) + " is not supported: raftlist is one shard, and `raftlist member` changes its nodes")
	case at < 0:
		c.Out.Error(unknownSubcommand("cluster", args[1]))
	case !clusterSubcommands[at].Accepts(len(args)):
		c.Out.Error(clusterSubcommands[at].ArityError())
	case name == "help":
		clusterHelp(c, args)
	default:
		clusterSubcommands[at].run(c, args)
	}
}

func clusterHelp(c *Call, args [][]byte) {
	parent := command.Row{Name: "cluster"}
	for _, sub := range clusterSubcommands {
		parent.Subcommands = append(parent.Subcommands, &sub.Row)
	}
	help(&parent)(c, args)
}

// freshTopology is for replies that send clients to other nodes, which had better be alive.
func freshTopology(c *Call) shard.Topology {
	c.Shard.Refresh(c.Socket.Life())
	return c.Shard.Topology()
}

func clusterInfo(c *Call, _ [][]byte) {
	t := c.Shard.Topology()
	state, shards := "fail", 0
	if _, ok := t.Master(); ok {
		state, shards = "ok", 1
	}
	var r report
	r.line("cluster_state:%s", state)
	r.line("cluster_slots_assigned:%d", shards*shard.Slots)
	r.line("cluster_slots_ok:%d", shards*shard.Slots)
	r.line("cluster_slots_pfail:0")
	r.line("cluster_slots_fail:0")
	r.line("cluster_known_nodes:%d", len(t.Members))
	r.line("cluster_size:%d", shards)
	r.line("cluster_current_epoch:%d", t.Term)
	r.line("cluster_my_epoch:%d", t.Term)
	r.line("cluster_stats_messages_sent:0")
	r.line("cluster_stats_messages_received:0")
	r.line("total_cluster_links_buffer_limit_exceeded:0")
	c.Out.Verbatim(r.String())
}

func clusterSlots(c *Call, _ [][]byte) {
	t := freshTopology(c)
	master, ok := t.Master()
	if !ok {
		c.Out.Error(errNoSlots)
		return
	}
	offered := []shard.Member{master}
	for _, m := range t.Members {
		if m.Node != master.Node && m.Health == shard.Serving {
			offered = append(offered, m)
		}
	}
	c.Out.Array(1)
	c.Out.Array(2 + len(offered))
	c.Out.Int(0)
	c.Out.Int(shard.Slots - 1)
	for _, m := range offered {
		c.Out.Array(4)
		c.Out.BulkString(m.Host)
		c.Out.Int(int64(m.Port))
		c.Out.BulkString(redisID(m.Node))
		c.Out.Map(0)
	}
}

func clusterShards(c *Call, _ [][]byte) {
	t := freshTopology(c)
	master, ok := t.Master()
	if !ok {
		c.Out.Error(errNoSlots)
		return
	}
	c.Out.Array(1)
	c.Out.Map(2)
	c.Out.BulkString("slots")
	c.Out.Array(2)
	c.Out.Int(0)
	c.Out.Int(shard.Slots - 1)
	c.Out.BulkString("nodes")
	c.Out.Array(len(t.Members))
	for _, m := range t.Members {
		role, health := "replica", "online"
		if m.Node == master.Node {
			role = "master"
		} else if m.Health != shard.Serving {
			health = "fail"
		}
		c.Out.Map(7)
		writeField(c.Out, "id", redisID(m.Node))
		c.Out.BulkString("port")
		c.Out.Int(int64(m.Port))
		writeField(c.Out, "ip", m.Host)
		writeField(c.Out, "endpoint", m.Host)
		writeField(c.Out, "role", role)
		c.Out.BulkString("replication-offset")
		c.Out.Int(int64(m.Applied))
		writeField(c.Out, "health", health)
	}
}

func clusterNodes(c *Call, _ [][]byte) {
	t := freshTopology(c)
	var lines strings.Builder
	for _, m := range t.Members {
		lines.WriteString(describeNode(t, m) + "\n")
	}
	c.Out.Verbatim(lines.String())
}

// describeNode gives a line of CLUSTER NODES. While no member has the slots, each is a master of none.
func describeNode(t shard.Topology, m shard.Member) string {
	master, offered := t.Master()
	flags, follows, link, slots := "master", "-", "connected", ""
	if offered && m.Node == master.Node {
		slots = fmt.Sprintf(" 0-%d", shard.Slots-1)
	} else if offered {
		flags, follows = "slave", redisID(master.Node)
	}
	if m.Node == t.Self.Node {
		flags = "myself," + flags
	} else if m.Health != shard.Serving {
		flags, link = flags+",fail", "disconnected"
	}
	return fmt.Sprintf("%s %s@0 %s %s 0 0 %d %s%s", redisID(m.Node), m.Address, flags, follows, t.Term, link, slots)
}

// namedMember answers with an error if no member has the id.
func namedMember(c *Call, t shard.Topology, id []byte) (member shard.Member, ok bool) {
	for _, m := range t.Members {
		if redisID(m.Node) == string(id) {
			return m, true
		}
	}
	c.Out.Error(fmt.Sprintf("ERR Unknown node %s", clip(id, quotedBytes)))
	return shard.Member{}, false
}

func clusterReplicas(c *Call, args [][]byte) {
	t := freshTopology(c)
	named, known := namedMember(c, t, args[2])
	switch master, offered := t.Master(); {
	case !known:
	case !offered:
		c.Out.Array(0)
	case named.Node != master.Node:
		c.Out.Error("ERR The specified node is not a master")
	default:
		c.Out.Array(len(t.Members) - 1)
		for _, m := range t.Members {
			if m.Node != master.Node {
				c.Out.BulkString(describeNode(t, m))
			}
		}
	}
}

func clusterFailureReports(c *Call, args [][]byte) {
	if _, known := namedMember(c, c.Shard.Topology(), args[2]); known {
		c.Out.Int(0)
	}
}

func clusterMyID(c *Call, _ [][]byte) { c.Out.BulkString(redisID(c.Shard.Topology().Self.Node)) }

func clusterMyShardID(c *Call, _ [][]byte) { c.Out.BulkString(redisID(c.Shard.Topology().Cluster)) }

func clusterKeySlot(c *Call, args [][]byte) { c.Out.Int(int64(shard.Slot(args[2]))) }

func clusterLinks(c *Call, _ [][]byte) { c.Out.Array(0) }
