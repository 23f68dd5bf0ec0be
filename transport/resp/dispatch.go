package resp

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/command"
	"raftlist/fsm/pubsub"
)

// quotedBytes is how much of a client's text an error repeats.
const quotedBytes = 128

// handler answers a connection command.
type handler struct {
	run func(c *connection, args [][]byte)
	// early commands neither depend on the ops ahead of them nor change how those
	// are answered, so they need not wait for them.
	early bool
	// unqueued commands run at once inside MULTI.
	unqueued bool
	// open commands need no password, and listening ones may come from a RESP2 subscriber.
	open, listening bool
}

// binding is a row of the command table with what this server adds to it.
type binding struct {
	*command.Row
	handler
	subcommands map[string]*binding
	stats       commandStats
}

type bindings map[*command.Row]*binding

func handlers() map[string]handler {
	return map[string]handler{
		"ping":             {run: (*connection).ping, early: true, listening: true},
		"echo":             {run: (*connection).echo, early: true},
		"select":           {run: (*connection).selectDatabase, early: true},
		"multi":            {run: (*connection).multi, early: true, unqueued: true},
		"discard":          {run: (*connection).discard, early: true, unqueued: true},
		"quit":             {run: (*connection).quit, unqueued: true, open: true, listening: true},
		"reset":            {run: (*connection).reset, unqueued: true, open: true, listening: true},
		"hello":            {run: (*connection).hello, open: true},
		"auth":             {run: (*connection).auth, open: true},
		"subscribe":        {run: (*connection).subscribe, listening: true},
		"psubscribe":       {run: (*connection).psubscribe, listening: true},
		"unsubscribe":      {run: (*connection).unsubscribe, listening: true},
		"punsubscribe":     {run: (*connection).punsubscribe, listening: true},
		"readonly":         {run: (*connection).allowLocalReads},
		"readwrite":        {run: (*connection).forbidLocalReads},
		"info":             {run: (*connection).info},
		"role":             {run: (*connection).role},
		"cluster":          {run: (*connection).cluster},
		"function|flush":   {run: (*connection).functionFlush},
		"raftlist|digest":  {run: (*connection).digest},
		"client|id":        {run: (*connection).clientID},
		"client|setname":   {run: (*connection).clientSetName},
		"client|getname":   {run: (*connection).clientGetName},
		"client|setinfo":   {run: (*connection).clientSetInfo},
		"client|list":      {run: (*connection).clientList},
		"client|info":      {run: (*connection).clientInfo},
		"client|kill":      {run: (*connection).clientKill},
		"client|unblock":   {run: (*connection).clientUnblock},
		"client|tracking":  {run: (*connection).clientTracking},
		"client|caching":   {run: (*connection).clientCaching},
		"config|get":       {run: (*connection).configGet},
		"config|set":       {run: (*connection).configSet},
		"config|resetstat": {run: (*connection).configResetStat},
		"command":          {run: (*connection).commandInfo},
		"command|info":     {run: (*connection).commandInfo},
		"command|count":    {run: (*connection).commandCount},
		"command|list":     {run: (*connection).commandList},
		"command|docs":     {run: (*connection).commandDocs},
		"command|getkeys":  {run: (*connection).commandGetKeys},

		"sentinel|get-master-addr-by-name": {run: (*connection).sentinelAddress},
		"sentinel|masters":                 {run: (*connection).sentinelMasters},
		"sentinel|master":                  aboutMaster(writeMaster),
		"sentinel|sentinels":               aboutMaster(writeSentinels),
		"sentinel|replicas":                aboutMaster(writeReplicas),
		"sentinel|slaves":                  aboutMaster(writeReplicas),
	}
}

func newBindings() bindings {
	all, byName, table := bindings{}, handlers(), fsm.Commands()
	rows := table.All()
	for _, name := range []string{fsm.GetMaxMemory, fsm.SetMaxMemory, fsm.GetLimitFactor, fsm.SetLimitFactor,
		pubsub.AddChannels, pubsub.AddPatterns, pubsub.RemoveChannels, pubsub.RemovePatterns} {
		rows = append(rows, table.Find([]byte(name)))
	}
	for _, row := range rows {
		parent := &binding{Row: row, handler: byName[row.Name], subcommands: map[string]*binding{}}
		for _, sub := range row.Subcommands {
			_, name, _ := strings.Cut(sub.Name, "|")
			parent.subcommands[name] = &binding{Row: sub, handler: byName[sub.Name]}
		}
		if help := parent.subcommands["help"]; help != nil {
			help.run = func(c *connection, _ [][]byte) { c.help(row) }
		}
		all[row] = parent
	}
	return all
}

func (all bindings) find(name []byte) *binding { return all[fsm.Commands().Find(name)] }

// resolve returns the command or subcommand that a client means, or else the error for it.
func (all bindings) resolve(args [][]byte) (found *binding, problem string) {
	found = all.find(args[0])
	if found == nil || found.Is(command.Internal) {
		return nil, unknownCommand(args)
	}
	if len(found.Subcommands) == 0 || len(args) == 1 {
		return found, ""
	}
	if sub := found.subcommands[keyword(args[1])]; sub != nil {
		return sub, ""
	}
	return nil, fmt.Sprintf("ERR unknown subcommand '%s'. Try %s HELP.", clip(args[1], quotedBytes), strings.ToUpper(found.Name))
}

func (c *connection) dispatch(args [][]byte) {
	command, problem := c.server.bindings.resolve(args)
	if command == nil {
		c.rejectUnknown(args[0], problem)
		return
	}
	c.last = command
	switch tooNew := c.server.tooNew(command.Row, command.Name); {
	case !command.Accepts(len(args)):
		c.refuse(command, command.ArityError())
	case c.stranger() && !command.open:
		c.refuse(command, errNoAuth)
	case tooNew != "":
		c.refuse(command, tooNew)
	case c.onlyListens() && !command.listening:
		c.refuse(command, "ERR Can't execute '"+command.Name+"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
	case command.Name == "exec":
		c.exec(command)
	case c.transaction.open && command.Name == "watch":
		command.stats.record(0, []byte("-"))
		c.out.Error("ERR WATCH inside MULTI is not allowed")
	case c.transaction.open && command.Name == "raftlist|backup":
		c.reject("ERR Command not allowed inside a transaction") // It gives many replies.
	case c.transaction.open && !command.unqueued:
		c.enqueue(command, args)
	case command.Replicated():
		c.addCommand(args, slot{command: command})
		switch command.Name {
		case "watch":
			c.watch = max(c.watch, watching)
		case "unwatch":
			c.watch = notWatching
		}
	case command.early && c.subscriber == nil:
		c.call(command, args)
	default:
		args = cloneArguments(args) // Waiting for ops can read more input.
		if c.settle(); !c.closing {
			c.holdMessages()
			c.call(command, args)
		}
	}
}

// call runs a connection command.
func (c *connection) call(command *binding, args [][]byte) {
	began, start := time.Now(), len(c.out.Bytes())
	command.run(c, args)
	replies := c.out.Bytes()
	command.stats.record(time.Since(began), replies[min(start, len(replies)):])
}

// reject refuses a command before it is run or queued, which aborts its transaction.
func (c *connection) reject(text string) {
	c.transaction.abort()
	c.out.Error(text)
}

// refuse is reject for a command that is known.
func (c *connection) refuse(command *binding, text string) {
	command.stats.rejected.Add(1)
	if command.Name != "exec" {
		c.reject(text)
		return
	}
	c.dropTransaction()
	c.out.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(text, "ERR "))
}

// rejectUnknown hangs up on HTTP, or any web page could have a browser post commands.
func (c *connection) rejectUnknown(name []byte, problem string) {
	if word := keyword(name); word != "post" && word != "host:" {
		c.reject(problem)
		return
	}
	c.server.warnOfHTTP.Do(func() {
		c.server.logger.Warn("closed a client connection that sent an HTTP request; this port speaks only Redis's protocol", "client", c.socket.RemoteAddr())
	})
	c.settle()
	c.wire, c.closing = nil, true
}

func unknownCommand(args [][]byte) string {
	var quoted []byte
	for _, arg := range args[1:] {
		if len(quoted) >= quotedBytes {
			break
		}
		quoted = fmt.Appendf(quoted, "'%s' ", clip(arg, quotedBytes-len(quoted)))
	}
	text := fmt.Sprintf("ERR unknown command '%s'", clip(args[0], quotedBytes))
	if len(args) > 1 {
		text += ", with args beginning with: " + string(quoted)
	}
	return text
}

// clip shortens text for an error as Redis does, which also stops at a zero byte.
func clip(text []byte, size int) []byte {
	text, _, _ = bytes.Cut(text[:min(len(text), size)], []byte{0})
	return text
}

// keyword returns an argument in lower case, for comparing with words that are all short.
func keyword(arg []byte) string {
	word := bytes.Clone(arg[:min(len(arg), quotedBytes)])
	for i, b := range word {
		if 'A' <= b && b <= 'Z' {
			word[i] = b + 'a' - 'A'
		}
	}
	return string(word)
}

func cloneArguments(args [][]byte) [][]byte {
	copies := make([][]byte, len(args))
	for i, arg := range args {
		copies[i] = bytes.Clone(arg)
	}
	return copies
}

// public returns the commands and subcommands that clients may send, by name.
func (all bindings) public() (commands []*binding) {
	for _, row := range fsm.Commands().All() {
		commands = slices.AppendSeq(append(commands, all[row]), maps.Values(all[row].subcommands))
	}
	slices.SortFunc(commands, func(a, b *binding) int { return strings.Compare(a.Name, b.Name) })
	return commands
}
