// Package connection lists the commands that a connection answers by itself. They are
// in the machine's table because what a script gets for each must be the same on every node.
package connection

import (
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
)

// Module returns the rows.
func Module() command.Module {
	return command.Module{Rows: append(watchingRows(), []*command.Row{
		{Name: "ping", Arity: -1, Flags: command.Fast, Group: "connection", RunInScript: ping,
			Syntax: "[message]", Summary: "Answers PONG, or the message, without asking the cluster."},
		{Name: "echo", Arity: 2, Flags: command.Fast, Group: "connection", RunInScript: echo,
			Syntax: "message", Summary: "Returns the message."},
		{Name: "select", Arity: 2, Flags: command.Fast, Group: "connection", RunInScript: selectDatabase,
			Syntax: "index", Summary: "Switches the connection to one of the databases 0 to 15."},
		{Name: "quit", Arity: -1, Flags: command.Fast, Group: "connection",
			Summary: "Closes the connection once the commands before it are answered."},
		{Name: "reset", Arity: 1, Flags: command.Fast, Group: "connection",
			Summary: "Makes the connection as it was when new, and so logs it out."},
		{Name: "hello", Arity: -1, Flags: command.Fast, Group: "connection",
			Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Summary: "Chooses RESP2 or RESP3, and describes the server."},
		{Name: "auth", Arity: -2, Flags: command.Fast, Group: "connection",
			Syntax: "[username] password", Summary: "Logs in with the cluster's password. The only user is `default`."},
		{Name: "readonly", Arity: 1, Flags: command.Fast, Group: "connection",
			Summary: "Lets this node answer the connection's reads from its own copy, which may be stale. It does nothing on the cluster port."},
		{Name: "readwrite", Arity: 1, Flags: command.Fast, Group: "connection",
			Summary: "Makes the connection's reads linearizable again."},
		{Name: "wait", Arity: 3, Group: "generic", Since: 2, RunInScript: inScript(Wait),
			Syntax: "numreplicas timeout", Summary: "Says at once how many voters, beside the leader, are sure to have every acknowledged write on disk."},
		{Name: "waitaof", Arity: 4, Group: "generic", Since: 2, RunInScript: inScript(WaitAOF),
			Syntax: "numlocal numreplicas timeout", Summary: "Gives 1, for the leader's disk, and what WAIT gives."},
		{Name: "client", Arity: -2, Group: "connection", Summary: "Inspects and controls this node's connections.", Subcommands: []*command.Row{
			{Name: "client|id", Arity: 2, Group: "connection",
				Summary: "Returns the connection's id on this node."},
			{Name: "client|setname", Arity: 3, Group: "connection",
				Syntax: "name", Summary: "Names the connection."},
			{Name: "client|getname", Arity: 2, Group: "connection",
				Summary: "Returns the connection's name."},
			{Name: "client|setinfo", Arity: 4, Group: "connection",
				Syntax: "<LIB-NAME libname | LIB-VER libver>", Summary: "Records which client library is in use."},
			{Name: "client|info", Arity: 2, Group: "connection",
				Summary: "Describes the connection."},
			{Name: "client|list", Arity: -2, Flags: command.Admin, Group: "connection",
				Syntax: "[TYPE type | ID id [id ...]]", Summary: "Describes this node's connections."},
			{Name: "client|kill", Arity: -3, Flags: command.Admin, Group: "connection",
				Syntax:  "<address | [ID id] [TYPE type] [USER username] [ADDR address] [LADDR address] [SKIPME <YES | NO>] [MAXAGE seconds]>",
				Summary: "Closes the matching connections of this node."},
			{Name: "client|unblock", Arity: -3, Flags: command.Admin, Group: "connection",
				Syntax: "id [TIMEOUT | ERROR]", Summary: "Ends the wait of a blocked connection of this node."},
			{Name: "client|tracking", Arity: -3, Group: "connection",
				Syntax: "<ON OPTIN | OFF>", Summary: "Accepts only OFF and ON OPTIN, in which a client caches nothing by default."},
			{Name: "client|caching", Arity: 3, Group: "connection",
				Syntax: "<YES | NO>", Summary: "Is always refused, so that nothing is cached stale."},
			{Name: "client|reply", Arity: 3, Group: "connection", Since: 2,
				Syntax: "<ON | OFF | SKIP>", Summary: "Turns the connection's replies on or off, or drops the next command's."},
			{Name: "client|no-evict", Arity: 3, Flags: command.Admin, Group: "connection", Since: 2,
				Syntax: "<ON | OFF>", Summary: "Only sets a flag in CLIENT LIST. Any client that stalls while memory is short can be disconnected."},
			{Name: "client|no-touch", Arity: 3, Group: "connection", Since: 2,
				Syntax: "<ON | OFF>", Summary: "Only sets a flag in CLIENT LIST, since keys have no time of last use."},
			command.HelpRow("client", "connection"),
		}},

		{Name: "subscribe", Arity: -2, Group: "pubsub",
			Syntax: "channel [channel ...]", Summary: "Listens for messages on the channels."},
		{Name: "psubscribe", Arity: -2, Group: "pubsub",
			Syntax: "pattern [pattern ...]", Summary: "Listens for messages on the channels that match."},
		{Name: "unsubscribe", Arity: -1, Group: "pubsub",
			Syntax: "[channel [channel ...]]", Summary: "Stops listening on the channels, or on all."},
		{Name: "punsubscribe", Arity: -1, Group: "pubsub",
			Syntax: "[pattern [pattern ...]]", Summary: "Stops listening for the patterns, or for all."},
		{Name: "ssubscribe", Arity: -2, Group: "pubsub", Since: 2,
			Syntax: "shardchannel [shardchannel ...]", Summary: "Listens for what SPUBLISH sends to the shard channels."},
		{Name: "sunsubscribe", Arity: -1, Group: "pubsub", Since: 2,
			Syntax: "[shardchannel [shardchannel ...]]", Summary: "Stops listening on the shard channels, or on all."},

		{Name: "sentinel", Arity: -2, Group: "sentinel", Summary: "Tells Sentinel clients which node to use.", Subcommands: []*command.Row{
			{Name: "sentinel|get-master-addr-by-name", Arity: 3, Group: "sentinel",
				Syntax: "name", Summary: "Returns the leader's host and port, or null if this node knows none. The name is `raftlist`."},
			{Name: "sentinel|master", Arity: 3, Group: "sentinel",
				Syntax: "name", Summary: "Describes the node that clients should use."},
			{Name: "sentinel|masters", Arity: 2, Group: "sentinel",
				Summary: "Like SENTINEL MASTER, as a list of one."},
			{Name: "sentinel|sentinels", Arity: 3, Group: "sentinel",
				Syntax: "name", Summary: "Lists the other members, whether they are up or not."},
			{Name: "sentinel|replicas", Arity: 3, Group: "sentinel",
				Syntax: "name", Summary: "Lists nothing, since every node takes writes."},
			{Name: "sentinel|slaves", Arity: 3, Group: "sentinel",
				Syntax: "name", Summary: "Is the older name of REPLICAS."},
			command.HelpRow("sentinel", "sentinel"),
		}},

		{Name: "multi", Arity: 1, Flags: command.Fast, Group: "transactions",
			Summary: "Starts queueing commands for EXEC."},
		{Name: "exec", Arity: 1, Group: "transactions",
			Summary: "Runs the queued commands as one step of the whole cluster."},
		{Name: "discard", Arity: 1, Flags: command.Fast, Group: "transactions",
			Summary: "Drops the queued commands and forgets the watched keys."},

		{Name: "info", Arity: -1, Group: "server",
			Syntax: "[section [section ...]]", Summary: "Reports on this node."},
		{Name: "role", Arity: 1, Flags: command.Fast, Group: "server",
			Summary: "Says master on every node, since each takes writes."},
		{Name: "cluster", Arity: -2, Group: "server",
			Syntax: "subcommand [argument [argument ...]]", Summary: "Describes the one shard on the cluster port, where HELP lists the subcommands. The plain port refuses it."},
		{Name: "asking", Arity: 1, Flags: command.Fast, Group: "connection", Since: 2,
			Summary: "Does nothing on the cluster port, since no slot ever moves. The plain port refuses it."},
		{Name: "command", Arity: -1, Group: "server", Summary: "Describes every command.", Subcommands: []*command.Row{
			{Name: "command|count", Arity: 2, Group: "server",
				Summary: "Returns the number of commands."},
			{Name: "command|list", Arity: -2, Group: "server",
				Syntax: "[FILTERBY <MODULE name | ACLCAT category | PATTERN pattern>]", Summary: "Returns the names of commands and subcommands."},
			{Name: "command|info", Arity: -2, Group: "server",
				Syntax: "[command [command ...]]", Summary: "Gives the arity, flags and key positions of the commands, or of all."},
			{Name: "command|docs", Arity: -2, Group: "server",
				Syntax: "[command [command ...]]", Summary: "Gives the summary and arguments of the commands, or of all."},
			{Name: "command|getkeys", Arity: -3, Group: "server",
				Syntax: "command [argument [argument ...]]", Summary: "Picks out the keys among a command's arguments."},
			command.HelpRow("command", "server"),
		}},
		{Name: "config", Arity: -2, Group: "server", Summary: "Reads and changes settings.", Subcommands: []*command.Row{
			{Name: "config|get", Arity: -3, Flags: command.Admin, Group: "server",
				Syntax: "pattern [pattern ...]", Summary: "Returns the settings whose names match."},
			{Name: "config|set", Arity: -4, Flags: command.Admin, Group: "server",
				Syntax: "parameter value [parameter value ...]", Summary: "Changes all of the settings, or none."},
			{Name: "config|resetstat", Arity: 2, Flags: command.Admin, Group: "server",
				Summary: "Zeroes this node's counters in INFO."},
			command.HelpRow("config", "server"),
		}},
		{Name: "function", Arity: -2, Group: "server", Summary: "Is there for test harnesses; no function can be loaded.", Subcommands: []*command.Row{
			{Name: "function|flush", Arity: -2, Group: "server",
				Syntax: "[ASYNC | SYNC]", Summary: "Succeeds, as there are no functions to remove."},
			command.HelpRow("function", "server"),
		}},
		{Name: "raftlist", Arity: -2, Group: "server", Summary: "Inspects this node as a member of its cluster.", Subcommands: []*command.Row{
			{Name: "raftlist|digest", Arity: 2, Flags: command.Admin, Group: "server",
				Summary: "Returns this node's log index and a checksum of its state, which is the same on all nodes at that index."},
			{Name: "raftlist|status", Arity: 2, Flags: command.Admin, Group: "server",
				Summary: "Describes the cluster in JSON, for `raftlist status`."},
			{Name: "raftlist|member", Arity: -3, Flags: command.Admin, Group: "server",
				Syntax: "<ADD | REMOVE> member", Summary: "Changes the membership, for `raftlist member`."},
			{Name: "raftlist|backup", Arity: 2, Flags: command.Admin, Group: "server",
				Summary: "Streams a backup as a series of replies, for `raftlist backup`."},
			command.HelpRow("raftlist", "server"),
		}},
	}...)}
}

func ping(c *command.Call) {
	switch len(c.Args) {
	case 1:
		c.Out.Status("PONG")
	case 2:
		echo(c)
	default:
		c.Out.Error(command.ErrNotInScript)
	}
}

func echo(c *command.Call) { c.Out.Bulk(c.Args[1]) }

func selectDatabase(c *command.Call) {
	if db, err := strconv.Atoi(string(c.Args[1])); err != nil {
		c.Out.Error(command.ErrNotInteger)
	} else if db < 0 || db >= entry.Databases {
		c.Out.Error("ERR DB index is out of range")
	} else {
		c.DB = db
		c.Out.OK()
	}
}
