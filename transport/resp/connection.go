package resp

import (
	"bytes"
	"net"
	"time"

	"raftlist/fsm/pubsub"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/frame"
	"raftlist/transport/resp/session"
	"raftlist/transport/resp/shard"
	"raftlist/transport/resp/socket"
)

// connection serves one client, in one goroutine. It puts the parts together, and decides which gets each command.
type connection struct {
	server  *Server
	handle  *handle
	profile commands.Profile

	memory        memory
	input         input
	round         round
	pipeline      pipeline
	login         login
	transaction   transaction
	subscriptions subscriptions
	monitoring    monitoring
	call          commands.Call

	// shrinkAt is when large buffers are released, busy or not, so that one large command does not pin them.
	shrinkAt time.Time
}

func newConnection(s *Server, id uint64, tcp *net.TCPConn, source shard.Source) *connection {
	h := &handle{
		Conn: socket.New(s.stopping, tcp, s.tls, s.limits.stall, &s.node.Counters.Traffic), id: id, opened: time.Now(),
		viaSentinel: source == nil && s.sentinel.Expects(tcp.RemoteAddr()), shard: source, logger: s.logger, counters: &s.node.Counters,
	}
	h.CountIn(s.budget.Unsent())
	h.account = s.budget.Open(h)

	c := &connection{server: s, handle: h}
	out, limits := &c.round.local, &s.limits
	c.round = round{socket: h.Conn, output: socket.NewOutput(h.Conn)}
	c.memory = memory{account: h.account, reader: &c.input.reader, round: &c.round, queue: &c.transaction.queue}
	c.input = input{reader: frame.Reader{Limits: limits.Limits}, socket: h.Conn, memory: &c.memory, limits: limits, stopping: s.stopping}
	c.pipeline = pipeline{
		handle: h, round: &c.round, input: &c.input, memory: &c.memory, profile: &c.profile,
		table: s.node.Table, call: &c.call, publish: c.publish, stopping: s.stopping,
	}
	c.login = login{required: s.node.HasPassword(), handle: h, input: &c.input, pipeline: &c.pipeline, limits: limits}
	c.subscriptions = subscriptions{hub: s.hub, handle: h, out: out, pipeline: &c.pipeline, catchUp: limits.catchUp}
	c.transaction = transaction{out: out, pipeline: &c.pipeline, subscriptions: &c.subscriptions, call: &c.call, limits: limits}
	c.monitoring = monitoring{feed: s.node.Monitors, handle: h}
	c.call = commands.Call{
		ID: id, Out: out, Monitor: &c.monitoring, Profile: &c.profile, Socket: h, Login: &c.login, Pipeline: &c.pipeline,
		Transaction: &c.transaction, Subscriptions: &c.subscriptions, Publish: c.pipeline.publish, Self: h, Node: s.node, Shard: source,
	}
	c.publish()
	return c
}

func (c *connection) serve() {
	h, output, session := c.handle, c.round.output, c.server.cluster.Open(c.handle.id)
	c.pipeline.session = session
	c.login.LogOut()
	if h.Handshake(c.server.limits.admission) != nil {
		h.HangUpMidInput()
	}
	for !h.Closing() {
		c.step()
	}
	c.monitoring.Stop()
	c.subscriptions.subscriber.RemoveAll()
	c.pipeline.settle()
	output.Send()
	c.memory.release()
	output.SettlePops(session.PutBack)
	session.Close()
	h.Finish()
	c.login.LogIn() // Its timer would keep the connection in memory.
}

// step takes in one command or, if none is at hand, does the most pressing other thing.
func (c *connection) step() {
	p := &c.pipeline
	switch args, err := c.input.reader.Next(); {
	case err != nil:
		c.round.local.Discard = c.profile.Replies.MutesNext()
		c.rejectInput(err)
	case args != nil:
		c.round.local.Discard = c.profile.Replies.MutesNext()
		c.dispatch(args)
	case c.round.hasOps() && !p.failure.active() && c.input.moreReady():
		c.input.read(time.Time{})
	case c.round.hasOps():
		c.subscriptions.holdForRound(&c.round)
		p.settle()
	case p.failure.active():
		c.advanceFailure()
	default:
		p.flush()
		c.monitoring.watcher.Release()
		c.awaitInput()
		c.monitoring.watcher.Hold()
	}
	c.subscriptions.release()
	p.flushIfFull()
}

func (c *connection) dispatch(args [][]byte) {
	node, t := c.server.node, &c.transaction
	command, problem := node.Resolve(args)
	if command == nil {
		c.rejectUnknown(args[0], problem)
		return
	}
	c.profile.Last = command
	refusal := node.Refusal(command, len(args), c.login.Authenticated(), c.subscriptions.OnlyListens())
	if c.call.Shard != nil && refusal == "" {
		refusal = command.ClusterRefusal(args)
	}
	if refusal == "" && node.Monitors.Watched() {
		refusal = c.show(command, args)
	}
	switch {
	case refusal != "":
		t.refuse(command, refusal)
	case command.Has(commands.Commits):
		t.exec(command)
	case t.Open() && !command.Has(commands.Unqueued):
		t.enqueue(command, args)
	case command.Replicated():
		c.pipeline.addCommand(args, slot{command: command})
	case command.Has(commands.Early) && !c.subscriptions.active():
		c.call.Run(command, args)
	default:
		args = cloneArguments(args) // Waiting for ops can read more input.
		if c.pipeline.settle(); !c.handle.Closing() {
			c.subscriptions.hold()
			c.call.Run(command, args)
		}
	}
}

// show tells watchers of a command, or returns the refusal if this client is one and may not send it.
func (c *connection) show(command *commands.Command, args [][]byte) (refusal string) {
	if c.profile.Monitoring && command.UsesData() {
		return commands.ErrMonitoring
	}
	switch q, db := &c.transaction.queue, c.profile.DB; {
	case command.Has(commands.Commits):
		for _, queued := range q.commands {
			c.call.Show(queued.Command, db, queued.args)
			db = queued.Database(queued.args, db)
		}
		c.call.Show(command, db, args)
	case !q.open || command.Has(commands.Unqueued):
		c.call.Show(command, db, args)
	}
	return ""
}

func cloneArguments(args [][]byte) [][]byte {
	copies := make([][]byte, len(args))
	for i, arg := range args {
		copies[i] = bytes.Clone(arg)
	}
	return copies
}

// rejectUnknown hangs up on HTTP, or any web page could have a browser post commands.
func (c *connection) rejectUnknown(name []byte, problem string) {
	if !commands.StartsHTTP(name) {
		c.transaction.reject(problem)
		return
	}
	c.server.warnOfHTTP.Do(func() {
		c.server.logger.Warn("closed a client connection that sent an HTTP request; this port speaks only Redis's protocol", "client", c.handle.RemoteAddr())
	})
	c.pipeline.settle()
	c.round.output.Discard()
	c.handle.HangUp()
}

func (c *connection) rejectInput(err error) {
	if _, recoverable := err.(frame.TooLargeError); recoverable {
		c.transaction.reject("ERR " + err.Error())
		return
	}
	c.round.local.Error("ERR " + err.Error())
	c.pipeline.settle()
	c.handle.HangUpMidInput()
}

func (c *connection) advanceFailure() {
	if ending, over := c.pipeline.failure.advance(&c.input, c.pipeline.flush); over {
		turnsAway := c.server.sentinel.TurnsAway() || c.call.Shard != nil && c.server.CutOff()
		c.input.ended = c.input.ended || ending == session.NotRun && turnsAway
		c.transaction.queue.abort()
	}
}

func (c *connection) awaitInput() {
	m := &c.memory
	if !m.tryClaim() {
		m.shrink()
	}
	switch {
	case c.input.ended || c.handle.Closing():
		c.handle.HangUp()
	case m.small():
		m.trimClaim()
		c.shrinkAt = time.Time{}
		c.input.read(time.Time{})
	case c.shrinkAt.IsZero():
		c.shrinkAt = time.Now().Add(c.server.limits.keepLarge)
	case !c.input.read(c.shrinkAt):
		m.shrink()
		c.shrinkAt = time.Time{}
		c.publish()
		c.input.read(time.Time{})
	}
}

// publish shows other connections the state of this one. It must not be called while a wait's goroutine has the input.
func (c *connection) publish() {
	reader, subscriber := &c.input.reader, c.subscriptions.subscriber
	l := commands.Listing{Profile: c.profile, Active: time.Now(), RESP3: c.round.local.RESP3, Footprint: c.memory.footprint(), Queued: -1}
	l.Input, l.InputFree = reader.Buffered(), reader.Footprint()-reader.Buffered()
	l.Channels, l.Patterns, l.Shards = subscriber.Count(pubsub.ByChannel), subscriber.Count(pubsub.ByPattern), subscriber.Count(pubsub.ByShard)
	if q := &c.transaction.queue; q.open {
		l.Queued, l.QueuedBytes = len(q.commands), q.bytes
	}
	c.handle.show(l)
}
