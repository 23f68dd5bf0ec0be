package check

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

func flag(yes bool) reply {
	if yes {
		return integer(1)
	}
	return integer(0)
}

// HashSet is HSET of one field.
func HashSet(key, field string, value int) Op {
	return Op{Commands: one("HSET", key, field, strconv.Itoa(value)), apply: func(d data) reply { return flag(d.put(key, field, value)) }}
}

// HashIncrement is HINCRBY by one.
func HashIncrement(key, field string) Op {
	return Op{Commands: one("HINCRBY", key, field, "1"), apply: func(d data) reply {
		d.put(key, field, d.members[key][field]+1)
		return integer(d.members[key][field])
	}}
}

// HashDelete is HDEL of one field.
func HashDelete(key, field string) Op { return removal("HDEL", key, field) }

// HashGet is HGET.
func HashGet(key, field string) Op {
	return Op{Commands: one("HGET", key, field), readOnly: true, apply: func(d data) reply {
		if value, found := d.members[key][field]; found {
			return bulk(strconv.Itoa(value))
		}
		return null()
	}}
}

// SetAdd is SADD of one member.
func SetAdd(key, member string) Op {
	return Op{Commands: one("SADD", key, member), apply: func(d data) reply { return flag(d.put(key, member, 0)) }}
}

// SetRemove is SREM of one member.
func SetRemove(key, member string) Op { return removal("SREM", key, member) }

// SetHas is SISMEMBER.
func SetHas(key, member string) Op {
	return Op{Commands: one("SISMEMBER", key, member), readOnly: true, apply: func(d data) reply {
		_, found := d.members[key][member]
		return flag(found)
	}}
}

func removal(name, key, member string) Op {
	return Op{Commands: one(name, key, member), apply: func(d data) reply { return flag(d.remove(key, member)) }}
}

// scoreOf follows from the id, so a put-back needs nothing else. Scores are few, so ties are common.
func scoreOf(id string) int { return int(xxhash.Sum64String(id) % 4) }

func (d data) ranked(key string) []string {
	scores := d.members[key]
	return slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(scores[a]-scores[b], cmp.Compare(a, b)) })
}

// SortedAdd is ZADD of an id that is never added again.
func SortedAdd(key, id string) Op {
	return Op{Commands: one("ZADD", key, strconv.Itoa(scoreOf(id)), id), adds: []string{id},
		apply: func(d data) reply { return flag(d.put(key, id, scoreOf(id))) }}
}

// SortedPop is ZPOPMIN.
func SortedPop(key string) Op {
	return Op{
		Commands: one("ZPOPMIN", key),
		apply: func(d data) reply {
			ids := d.ranked(key)
			if len(ids) == 0 {
				return array()
			}
			d.remove(key, ids[0])
			return list(ids[0], strconv.Itoa(scoreOf(ids[0])))
		},
		takes: 1,
		// The id comes before the score, which is last.
		taken: func(r reply) []string {
			if n := len(r.Items); n >= 2 {
				return r.Strings()[n-2 : n-1]
			}
			return nil
		},
		putBack: func(d data, id string) { d.put(key, id, scoreOf(id)) },
	}
}

// BlockingSortedPop is BZPOPMIN.
func BlockingSortedPop(key, timeout string) Op {
	plain := SortedPop(key)
	op := plain
	op.Commands, op.Blocks = one("BZPOPMIN", key, timeout), true
	op.apply = func(d data) reply {
		if popped := plain.apply(d).Items; len(popped) > 0 {
			return array(bulk(key), popped[0], popped[1])
		}
		return null()
	}
	return op
}

// SortedRange reads the ids of a whole sorted set.
func SortedRange(key string) Op {
	return Op{Commands: one("ZRANGE", key, "0", "-1"), readOnly: true, shows: reply.Strings, apply: func(d data) reply { return list(d.ranked(key)...) }}
}
