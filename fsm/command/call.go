package command

import (
	"cmp"
	"math/rand/v2"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/quota"
	"raftlist/fsm/reply"
	"raftlist/fsm/trial"
	"raftlist/fsm/undo"
)

// Mode is the setting in which a command runs.
type Mode uint8

// The modes.
const (
	// Alone is a command by itself, the only kind that may wait.
	Alone Mode = iota
	InTransaction
	InScript
	// PuttingBack is never refused for want of room. Timers run in it too.
	PuttingBack
	// LocalRead runs on one node only, so it must leave no trace.
	LocalRead
)

// Client names a connection anywhere in the cluster. The zero value is nobody.
type Client struct{ Node, Conn uint64 }

// Compare orders clients by node and then by connection.
func (a Client) Compare(b Client) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Conn, b.Conn))
}

// Env is what the calls of one machine share. Handlers see it only through a call's methods.
type Env struct {
	Keys   *keyspace.Keyspace
	Quota  *quota.Quota
	Trial  *trial.Trial
	Lines  Lines
	Pauses Pauses
	Random *rand.Rand
	// Cluster is the cluster's id.
	Cluster uint64
	// Hits and Misses count the lookups of commands that only read. They are no part of the state, and their reader resets them.
	Hits, Misses int64
	// Refusals rises whenever a limit refuses growth, and is reset in the same way.
	Refusals int64

	// localSeed is not part of the state.
	localSeed rand.PCG
}

// Call is one run of a handler. A handler checks everything, then changes, and
// writes exactly one reply unless it waits. It copies any argument that it keeps.
type Call struct {
	Row  *Row
	DB   int
	Args [][]byte
	Keys *keyspace.Keyspace
	Out  *reply.Writer
	// Now is Unix time, and Clock the cluster clock, in milliseconds.
	Now, Clock int64
	Mode       Mode
	Client     Client
	// Watching says that the connection had sent WATCH.
	Watching bool
	// Ticket is that of the waiter whose command is running again, or 0.
	Ticket uint64

	// The fields below last for a whole op, and are for those who dispatch its commands.

	// ReplyLimit is the size of Out that the reply must not pass.
	ReplyLimit int
	// Overdraft is how far the data may pass the memory limit.
	Overdraft int64
	// Steps is the work done so far.
	Steps int
	// LimitMet is the error for a limit of ours that the op has met, if any.
	LimitMet string
	// Refused is the error with which a policy refused the latest command, if one did.
	Refused string
	// Wants is set by a handler that waits.
	Wants *Wants

	env      *Env
	rules    *Rules
	lastSeek seek
}

// Begin prepares a call for an op. It reuses the call's memory, so that an op allocates nothing.
func (e *Env) Begin(c *Call, rules *Rules, now entry.Time, who Client, out *reply.Writer, how Mode) {
	*c = Call{}
	c.env, c.rules, c.Keys, c.Out = e, rules, e.Keys, out
	c.Now, c.Clock, c.Mode, c.Client, c.ReplyLimit = now.Wall, now.Cluster, how, who, out.Size()+c.MaxReplyBytes()
}

// Key returns a name as a key that may be kept.
func (c *Call) Key(name []byte) keyspace.Key { return keyspace.Key{DB: c.DB, Name: string(name)} }

// BorrowKey is Key without the copy, for lookups.
func (c *Call) BorrowKey(name []byte) keyspace.Key {
	return keyspace.Key{DB: c.DB, Name: BorrowText(name)}
}

// Find returns the item at a key, or nil.
func (c *Call) Find(name []byte) *keyspace.Item { return c.FindKey(c.BorrowKey(name)) }

// FindKey is Find in any database.
func (c *Call) FindKey(key keyspace.Key) (item *keyspace.Item) {
	if c.weighKeyLookup(key.DB); c.Mode == LocalRead {
		item = c.Keys.Peek(key, c.Now)
	} else {
		item = c.Keys.Find(key, c.Now)
	}
	switch {
	case c.Row == nil || !c.Row.Is(ReadOnly):
	case item != nil:
		c.env.Hits++
	default:
		c.env.Misses++
	}
	return item
}

// Put gives a key a value and no expiry.
func (c *Call) Put(key keyspace.Key, value keyspace.Value) *keyspace.Item {
	c.Weigh(NewKeySteps)
	c.weighKeyLookup(key.DB)
	return c.Keys.Put(key, value)
}

// SetExpiry takes 0 for none.
func (c *Call) SetExpiry(item *keyspace.Item, at int64) {
	if _, expiring := c.Keys.Len(item.DB); at != 0 || item.ExpiresAt() != 0 {
		c.Weigh(3*TreeSteps(expiring) + len(item.Name)/ArgumentBytesPerStep)
	}
	c.Keys.SetExpiry(item, at)
}

// FindKind is Find, but answers with an error if the key holds another kind.
func (c *Call) FindKind(name []byte, kind keyspace.Kind) (item *keyspace.Item, ok bool) {
	item = c.Find(name)
	if item != nil && item.Value.Kind() != kind {
		c.Out.Error(ErrWrongType)
		return nil, false
	}
	return item, true
}

func (c *Call) weighKeyLookup(db int) {
	keys, _ := c.Keys.Len(db)
	c.Weigh(2 * LookupSteps(keys))
}

// WriteStrings answers with an array, as far as the reply has room.
func (c *Call) WriteStrings(texts []string) {
	c.Out.Array(len(texts))
	for i := 0; i < len(texts) && !c.ReplyFull(); i++ {
		c.Out.BulkString(texts[i])
	}
}

// Random returns a sequence that depends only on the entry and on earlier draws in it.
// A local read gets one of the node's own, which the time sets apart from that of an earlier start.
func (c *Call) Random() *rand.Rand {
	if c.Mode != LocalRead {
		return c.env.Random
	}
	seed := &c.env.localSeed
	seed.Seed(seed.Uint64(), seed.Uint64()^uint64(c.Now))
	return rand.New(seed)
}

// Cluster is the cluster's id.
func (c *Call) Cluster() uint64 { return c.env.Cluster }

// OnTrial reports whether the op's changes are recorded, so that they can be undone.
func (c *Call) OnTrial() bool { return c.env.Trial.IsOpen() }

// UndoLog is where they are recorded, for a value that does not keep the log it was given.
func (c *Call) UndoLog() *undo.Log { return &c.env.Trial.Log }
