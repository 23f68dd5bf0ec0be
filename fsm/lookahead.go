package fsm

import (
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	membermap "raftlist/fsm/members"
)

// lookaheadReadBytes keeps local reads, which may be cut short again and again, from decoding a huge op each time.
const lookaheadReadBytes = 256 << 10

// warmable is a hash, set or sorted set.
type warmable interface {
	Warm(names []string) uint64
}

// lookahead warms the members that the next commands name, since a lookup in a large key
// mostly waits for memory. It changes no result, and rests until a command meets such a key.
type lookahead struct {
	awake bool
	// later are the runs that follow the one under way.
	later []entry.Run
	// seen is how many of the coming ops were looked at already.
	seen int
	// names are members of value that are yet to be warmed.
	value warmable
	names []string
}

func outgrowsCache(item *keyspace.Item) bool { return lengthOf(item) > membermap.CachedMembers }

// lookAhead is called before each op of a run, with that op and the rest of the run. It uses the machine's reader.
func (m *Machine) lookAhead(ops entry.Ops) {
	if m.ahead.seen > 0 {
		m.ahead.seen--
	} else if m.ahead.awake {
		m.warmNext(ops)
	}
}

func (m *Machine) warmNext(ops entry.Ops) {
	l, later := &m.ahead, m.ahead.later
	l.awake, l.seen = false, -1
	for room := membermap.WarmNames; room > 0 && (len(ops) > 0 || len(later) > 0); {
		if len(ops) == 0 {
			ops, later = later[0].Ops, later[1:]
			continue
		}
		var op entry.Op
		op, ops = m.reader.Next(ops)
		for _, command := range op.Commands[:min(len(op.Commands), room)] {
			if row := m.commands.Find(command.Args[0]); row != nil && row.subject != nil && row.Accepts(len(command.Args)) {
				key, member := row.subject(command.Args)
				l.add(m.keys.Stored(keyspace.Key{DB: command.DB, Name: borrowText(key)}), member)
			}
		}
		l.seen, room = l.seen+1, room-max(len(op.Commands), 1)
	}
	l.flush()
}

func (l *lookahead) add(item *keyspace.Item, member []byte) {
	if !outgrowsCache(item) {
		return
	}
	if value, ok := item.Value.(warmable); ok {
		if value != l.value {
			l.flush()
		}
		l.value, l.names = value, append(l.names, borrowText(member))
	}
}

func (l *lookahead) flush() {
	if l.value != nil {
		l.value.Warm(l.names)
	}
	clear(l.names)
	l.value, l.names = nil, l.names[:0]
}

func firstMember(args [][]byte) (key, member []byte) { return args[1], args[2] }

func lastMember(args [][]byte) (key, member []byte) { return args[1], args[len(args)-1] }

// scriptMember guesses that a script looks its first argument up in its first key.
func scriptMember(args [][]byte) (key, member []byte) {
	if keys, ok := parseInt(args[2]); ok && keys > 0 && keys < int64(len(args)-3) {
		return args[3], args[3+keys]
	}
	return nil, nil
}
