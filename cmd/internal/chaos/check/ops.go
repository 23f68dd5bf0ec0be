package check

import (
	"slices"
	"strconv"
	"strings"

	"raftlist/cmd/internal/respclient"
)

type reply = respclient.Reply

// Op is an operation together with its model. One constructor says all there is to know of it.
type Op struct {
	// Commands are sent together, and the reply to the last is the result.
	Commands [][]string
	// Blocks says that the operation may time out, whatever the data.
	Blocks bool

	// apply changes the data, and gives the right reply.
	apply    func(data) reply
	readOnly bool
	adds     []string
	// takes is how many ids it can remove, and taken finds them in a reply.
	takes int
	taken func(reply) []string
	// putBack, if set, returns an id that no client received.
	putBack func(d data, id string)
	// shows, if set, finds the ids that a read found left in the data.
	shows    func(reply) []string
	followUp func(reply) []Op
}

// remedy is a follow-up to one particular error.
func remedy(failure string, op Op) func(reply) []Op {
	return func(r reply) []Op {
		if r.String() != failure {
			return nil
		}
		return []Op{op}
	}
}

// FollowUp returns what a client sends next on getting this reply, such as EVAL after NOSCRIPT. As a rule that is nothing.
func (o Op) FollowUp(r reply) []Op {
	if o.followUp == nil {
		return nil
	}
	return o.followUp(r)
}

func (o Op) String() string {
	var commands []string
	for _, args := range o.Commands {
		commands = append(commands, strings.ReplaceAll(strings.Join(args, " "), "\n", " "))
	}
	return strings.Join(commands, "; ")
}

func one(args ...string) [][]string { return [][]string{args} }
func null() reply                   { return reply{Kind: respclient.Null} }
func integer(n int) reply           { return reply{Kind: respclient.Integer, Int: int64(n)} }
func bulk(text string) reply        { return reply{Kind: respclient.Bulk, Text: []byte(text)} }
func failure(text string) reply     { return reply{Kind: respclient.Error, Text: []byte(text)} }
func array(items ...reply) reply    { return reply{Kind: respclient.Array, Items: items} }

func list(ids ...string) reply {
	items := make([]reply, len(ids))
	for i, id := range ids {
		items[i] = bulk(id)
	}
	return array(items...)
}

// fits reports whether a reply is the right one.
func fits(right, got reply) bool {
	switch right.Kind {
	case anyInteger:
		return got.Kind == respclient.Integer
	case anyText:
		return got.Kind == respclient.Bulk
	case someFields:
		return hasFields(right, got)
	case respclient.Array:
		return got.Kind == right.Kind && slices.EqualFunc(right.Items, got.Items, fits)
	default:
		return got.Kind == right.Kind && got.String() == right.String()
	}
}

func (e End) initial() string { return string(e[:1]) }

// Push is LPUSH or RPUSH of an id that is never pushed again.
func Push(key string, end End, id string) Op {
	return Op{Commands: one(end.initial()+"PUSH", key, id), adds: []string{id}, apply: func(d data) reply {
		d.push(key, end, id)
		return integer(len(d.lists[key]))
	}}
}

// Pop is LPOP or RPOP.
func Pop(key string, end End) Op {
	return Op{
		Commands: one(end.initial()+"POP", key),
		apply: func(d data) reply {
			if id, found := d.pop(key, end); found {
				return bulk(id)
			}
			return null()
		},
		takes: 1,
		taken: func(r reply) []string {
			if r.Kind != respclient.Bulk {
				return nil
			}
			return []string{r.String()}
		},
		putBack: func(d data, id string) { d.push(key, end, id) },
	}
}

// BlockingPop is BLPOP or BRPOP.
func BlockingPop(key string, end End, timeout string) Op {
	plain := Pop(key, end)
	op := plain
	op.Commands, op.Blocks = one("B"+end.initial()+"POP", key, timeout), true
	op.apply = func(d data) reply {
		if id := plain.apply(d); id.Kind != respclient.Null {
			return array(bulk(key), id)
		}
		return null()
	}
	op.taken = func(r reply) []string { return r.Strings()[min(1, len(r.Items)):] }
	return op
}

// Move is LMOVE.
func Move(source, destination string, from, to End) Op {
	return Op{Commands: one("LMOVE", source, destination, string(from), string(to)), apply: func(d data) reply {
		id, found := d.pop(source, from)
		if !found {
			return null()
		}
		d.push(destination, to, id)
		return bulk(id)
	}}
}

// BlockingMove is BLMOVE.
func BlockingMove(source, destination string, from, to End, timeout string) Op {
	op := Move(source, destination, from, to)
	op.Commands, op.Blocks = one("BLMOVE", source, destination, string(from), string(to), timeout), true
	return op
}

// Range reads a whole list.
func Range(key string) Op {
	return Op{Commands: one("LRANGE", key, "0", "-1"), readOnly: true, shows: reply.Strings, apply: func(d data) reply { return list(d.lists[key]...) }}
}

// Length is LLEN.
func Length(key string) Op {
	return Op{Commands: one("LLEN", key), readOnly: true, apply: func(d data) reply { return integer(len(d.lists[key])) }}
}

// Increment is INCR.
func Increment(key string) Op {
	return Op{Commands: one("INCR", key), apply: func(d data) reply {
		d.counters[key]++
		return integer(d.counters[key])
	}}
}

// Count is GET of a counter.
func Count(key string) Op {
	return Op{Commands: one("GET", key), readOnly: true, apply: func(d data) reply {
		if n, found := d.counters[key]; found {
			return bulk(strconv.Itoa(n))
		}
		return null()
	}}
}

// Transaction is MULTI and EXEC around ops. What it pops is never put back.
func Transaction(ops ...Op) Op {
	all := Op{Commands: one("MULTI"), readOnly: true}
	for _, op := range ops {
		all.Commands = append(all.Commands, op.Commands...)
		all.readOnly = all.readOnly && op.readOnly
		all.adds = append(all.adds, op.adds...)
		all.takes += op.takes
	}
	all.Commands = append(all.Commands, []string{"EXEC"})
	all.apply = func(d data) reply {
		var replies []reply
		for _, op := range ops {
			replies = append(replies, op.apply(d))
		}
		return array(replies...)
	}
	all.taken = func(r reply) (ids []string) {
		for i, op := range ops[:min(len(ops), len(r.Items))] {
			if op.takes > 0 {
				ids = append(ids, op.taken(r.Items[i])...)
			}
		}
		return ids
	}
	all.shows = func(r reply) (ids []string) {
		for i, op := range ops[:min(len(ops), len(r.Items))] {
			if op.shows != nil {
				ids = append(ids, op.shows(r.Items[i])...)
			}
		}
		return ids
	}
	return all
}
