package stream

import (
	"raftlist/fsm/command"
	"raftlist/fsm/types/collection"
)

const (
	commandGroup  = "stream"
	streamsSyntax = "STREAMS key [key ...] id [id ...]"
)

func keysAfterStreams(from int) command.Keys {
	return command.Keys{Locate: keysOfRead, Keyword: "STREAMS", KeywordFrom: from}
}

// Module returns the type and its commands.
func Module() command.Module {
	const write, grows, fast = command.Write, command.Write | command.Grows, command.Fast
	second := command.Keys{First: 2, Last: 2, Step: 1}
	rows := []*command.Row{
		{Name: "xadd", Arity: -5, Flags: grows | command.Lengthens | fast, Keys: command.OneKey, Run: add,
			Syntax:  "key [NOMKSTREAM] [<MAXLEN | MINID> [= | ~] threshold [LIMIT count]] <* | id> field value [field value ...]",
			Summary: "Appends an entry to a stream, trims that as XTRIM does, and returns the entry's id."},
		{Name: "xtrim", Arity: -4, Flags: write, Keys: command.OneKey, Run: trim,
			Syntax: "key <MAXLEN | MINID> [= | ~] threshold [LIMIT count]", Summary: "Removes the oldest entries, down to a length or up to an id. With ~ it removes at most count, by default 10,000."},
		{Name: "xdel", Arity: -3, Flags: write | fast, Keys: command.OneKey, Run: deleteEntries,
			Syntax: "key id [id ...]", Summary: "Removes entries, and counts those that existed."},
		{Name: "xsetid", Arity: -3, Flags: grows | fast, Keys: command.OneKey, Run: setID,
			Syntax: "key id [ENTRIESADDED count] [MAXDELETEDID id]", Summary: "Sets a stream's last id and its counters, as a copy of a stream needs."},

		{Name: "xlen", Arity: 2, Flags: command.ReadOnly | fast, Keys: command.OneKey, Run: collection.Count(Kind),
			Syntax: "key", Summary: "Counts the entries of a stream."},
		{Name: "xrange", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Run: readRange(upwards),
			Syntax: "key start end [COUNT count]", Summary: "Reads the entries from start to end. - and + are the stream's ends, and an id that starts with ( is left out."},
		{Name: "xrevrange", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Run: readRange(downwards),
			Syntax: "key end start [COUNT count]", Summary: "Like XRANGE, newest first."},
		{Name: "xread", Arity: -4, Flags: command.ReadOnly | command.Blocking, Keys: keysAfterStreams(1), Run: read, Waits: readWaits, WaitsAfresh: readsAfresh,
			Syntax: "[COUNT count] [BLOCK milliseconds] " + streamsSyntax, Summary: "Reads the entries after an id in each stream. $ stands for the last id, and + reads the last entry."},

		{Name: "xreadgroup", Arity: -7, Flags: write | command.Blocking, Keys: keysAfterStreams(4), Run: readGroup, Taken: takenIDs, PutBack: putBackRead, WaitsAfresh: readsAfresh,
			Syntax:  "GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] " + streamsSyntax,
			Summary: "With the id >, takes entries that the group has not read and makes them pending. With another, reads the consumer's pending entries again."},
		{Name: putBackCommand, Arity: -6, Flags: write | command.Internal, Run: putBack},
		{Name: "xack", Arity: -4, Flags: write | fast, Keys: command.OneKey, Run: acknowledge,
			Syntax: "key group id [id ...]", Summary: "Finishes pending entries, and returns how many."},
		{Name: "xpending", Arity: -3, Flags: command.ReadOnly, Keys: command.OneKey, Run: listPending,
			Syntax: "key group [[IDLE milliseconds] start end count [consumer]]", Summary: "Sums up a group's pending entries, or lists those in a range."},
		{Name: "xclaim", Arity: -6, Flags: write | fast, Keys: command.OneKey, Run: claimByID,
			Syntax:  "key group consumer min-idle id [id ...] [IDLE milliseconds] [TIME unix-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]",
			Summary: "Passes pending entries to a consumer, if they have been idle for min-idle milliseconds."},
		{Name: "xautoclaim", Arity: -6, Flags: write | fast, Keys: command.OneKey, Run: claimIdle,
			Syntax: "key group consumer min-idle start [COUNT count] [JUSTID]", Summary: "Like XCLAIM, for the pending entries from start on. Returns where to go on, the entries, and the ids of deleted ones."},

		{Name: "xgroup", Arity: -2, Summary: "Manages the consumer groups of a stream.", Subcommands: []*command.Row{
			{Name: "xgroup|create", Arity: -5, Flags: grows, Keys: second, Run: createGroup,
				Syntax: "key group <id | $> [MKSTREAM] [ENTRIESREAD count]", Summary: "Adds a group that will read the entries after an id."},
			{Name: "xgroup|setid", Arity: -5, Flags: write, Keys: second, Run: setGroupID,
				Syntax: "key group <id | $> [ENTRIESREAD count]", Summary: "Has a group go on after another id."},
			{Name: "xgroup|destroy", Arity: 4, Flags: write, Keys: second, Run: destroyGroup,
				Syntax: "key group", Summary: "Removes a group, with its consumers and pending entries."},
			{Name: "xgroup|createconsumer", Arity: 5, Flags: grows, Keys: second, Run: createConsumer,
				Syntax: "key group consumer", Summary: "Adds a consumer. Reading and claiming do so too."},
			{Name: "xgroup|delconsumer", Arity: 5, Flags: write, Keys: second, Run: deleteConsumer,
				Syntax: "key group consumer", Summary: "Removes a consumer, and counts the pending entries that go with it."},
			command.HelpRow("xgroup", commandGroup),
		}},
		{Name: "xinfo", Arity: -2, Summary: "Describes a stream and its groups.", Subcommands: []*command.Row{
			{Name: "xinfo|stream", Arity: -3, Flags: command.ReadOnly, Keys: second, Run: describeStream,
				Syntax: "key [FULL [COUNT count]]", Summary: "Gives a stream's counters and ends. FULL lists its entries, groups and consumers."},
			{Name: "xinfo|groups", Arity: 3, Flags: command.ReadOnly, Keys: second, Run: describeGroups,
				Syntax: "key", Summary: "Gives each group's progress, lag and number of pending entries."},
			{Name: "xinfo|consumers", Arity: 4, Flags: command.ReadOnly, Keys: second, Run: describeConsumers,
				Syntax: "key group", Summary: "Gives each consumer's number of pending entries and idle times."},
			command.HelpRow("xinfo", commandGroup),
		}},
	}
	for _, row := range rows {
		row.Since, row.Group = 2, commandGroup
		for _, sub := range row.Subcommands {
			sub.Group = commandGroup
		}
	}
	return command.Module{Kind: Kind, Decode: decodeStream, Rows: rows}
}
