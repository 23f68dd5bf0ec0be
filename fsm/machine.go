// Package fsm is the deterministic state machine: the same entries give the same
// state and replies on every node. It has no clock, I/O or goroutine, and draws random numbers from the entry.
//
// This package applies entries and composes the packages below it, which hold the commands and their state.
package fsm

import (
	"math/rand/v2"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/connection"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/pubsub"
	"raftlist/fsm/quota"
	"raftlist/fsm/script"
	"raftlist/fsm/trial"
	"raftlist/fsm/types/expiry"
	"raftlist/fsm/types/hash"
	"raftlist/fsm/types/keys"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/queue"
	"raftlist/fsm/types/set"
	"raftlist/fsm/types/str"
	"raftlist/fsm/types/stream"
	"raftlist/fsm/types/zset"
	"raftlist/fsm/wait"
	"raftlist/fsm/watch"
)

// Machine is the replicated state. It is not safe for concurrent use.
type Machine struct {
	rules   *rules
	index   uint64
	now     entry.Time
	members members
	seed    rand.PCG

	keys          *keyspace.Keyspace
	quota         *quota.Quota
	queues        *queue.Queues
	lines         *wait.Lines
	watches       *watch.Watches
	subscriptions *pubsub.Subscriptions
	scripts       *script.Scripts
	trial         *trial.Trial

	commands *command.Table
	decoders map[keyspace.Kind]func(*codec.Reader) keyspace.Value

	env     command.Env
	call    command.Call
	reader  entry.OpReader
	tracing tracing
}

// New returns the state before any entry.
func New() *Machine {
	m := &Machine{rules: rulesByVersion[entry.Oldest], decoders: map[keyspace.Kind]func(*codec.Reader) keyspace.Value{}}
	m.keys = keyspace.New(observer{m})
	m.quota = quota.New(charged{m})
	m.lines = wait.New(m.keys)
	m.queues = queue.New(m.keys, m.lines)
	m.lines.Heed(m.queues.Pauses())
	m.watches = watch.New()
	m.subscriptions = pubsub.New(m.isPresent)
	m.scripts = script.New(dispatcher{m}, m.quota)
	m.trial = trial.New(m.quota, &m.seed, m.keys, m.queues, m.lines, m.watches, m.subscriptions, m.scripts)
	m.env = command.Env{Keys: m.keys, Quota: m.quota, Trial: m.trial, Lines: m.lines, Pauses: m.queues.Pauses(), Random: rand.New(&m.seed)}
	m.register(
		list.Module(m.queues.ForLists()),
		m.queues.Module(),
		hash.Module(),
		set.Module(),
		zset.Module(),
		stream.Module(),
		str.Module(),
		keys.Module(keys.Parts{Queues: m.queues, Watches: m.watches, Lines: m.lines, Decode: m.decodeValue, NewList: list.New}),
		expiry.Module(),
		m.watches.Module(),
		m.subscriptions.Module(),
		m.scripts.Module(),
		settings{m.quota, m.noteDisk}.module(),
		pollsModule(m.lines),
		connection.Module(),
	)
	return m
}

func (m *Machine) register(modules ...command.Module) {
	var rows []*command.Row
	for _, module := range modules {
		if m.decoders[module.Kind] != nil {
			panic("two types have the same kind")
		}
		rows, m.decoders[module.Kind] = append(rows, module.Rows...), module.Decode
	}
	m.commands = command.NewTable(rows)
}

// Each machine binds the handlers to its own state, and the rest of a row is the same in all.
var table = New().commands

// Commands returns the command table, to read. Its handlers belong to no machine in use.
func Commands() *command.Table { return table }

// observer passes on the changes to keys.
type observer struct{ m *Machine }

func (o observer) Changed(key keyspace.Key, kind keyspace.Kind) {
	o.m.watches.Touch(key)
	o.m.lines.Touch(key, kind)
}

func (o observer) Removed(key keyspace.Key, kind keyspace.Kind) {
	o.m.watches.Touch(key)
	o.m.lines.TouchLog(key)
	o.m.queues.KeyRemoved(key, kind, o.m.now.Cluster)
}

// Index is the log index of the last entry or membership change applied.
func (m *Machine) Index() uint64 { return m.index }

// Now is the time of the last entry.
func (m *Machine) Now() entry.Time { return m.now }

// UsedBytes is the memory that counts against the limit.
func (m *Machine) UsedBytes() int64 { return m.quota.UsedBytes() }

// Stats are figures about the state.
type Stats struct {
	// UsedBytes counts against maxmemory, which is MaxBytes.
	UsedBytes, MaxBytes int64
	// BacklogBytes counts against maxdisk, which is MaxBacklogBytes. Both are 0 in version 1.
	BacklogBytes, MaxBacklogBytes int64
	Databases                     [entry.Databases]DatabaseStats
}

// DatabaseStats counts a database's keys, and those of them with an expiry.
type DatabaseStats struct{ Keys, Expiring int }

// Stats returns current figures.
func (m *Machine) Stats() Stats {
	stats := Stats{UsedBytes: m.UsedBytes(), MaxBytes: m.quota.MemoryLimit()}
	if m.rules.HoldsBacklog {
		stats.BacklogBytes, stats.MaxBacklogBytes = m.quota.BacklogBytes(), m.quota.DiskLimit()
	}
	for db := range stats.Databases {
		stats.Databases[db].Keys, stats.Databases[db].Expiring = m.keys.Len(db)
	}
	return stats
}

// Queues returns a view for a survey of the queues.
func (m *Machine) Queues() queue.View { return m.queues.View(m.now, m.env.Cluster) }

// Streams returns a view for a survey of the streams.
func (m *Machine) Streams() stream.View { return stream.View{Keys: m.keys, Now: m.now.Wall} }
