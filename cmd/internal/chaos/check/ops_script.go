package check

import (
	"crypto/sha1"
	"fmt"
)

const (
	promoteSource = `local id = redis.call('ZPOPMIN', KEYS[1])[1]
if not id then return false end
redis.call('RPUSH', KEYS[2], id)
redis.call('HINCRBY', KEYS[3], ARGV[1], 1)
return id`
	noScript = "NOSCRIPT No matching script. Please use EVAL."
)

// Promotion is a script that does what a job scheduler does: it moves the
// first id of a sorted set to a list, and counts that in a field of a hash.
type Promotion struct{ Sorted, List, Hash, Field string }

// source names a key, so each history has a script of its own, which starts out uncached.
func (p Promotion) source() string { return "-- " + p.Sorted + "\n" + promoteSource }

func (p Promotion) command(name, script string) [][]string {
	return one(name, script, "3", p.Sorted, p.List, p.Hash, p.Field)
}

// Eval is EVAL, which also caches the script.
func (p Promotion) Eval() Op {
	return Op{Commands: p.command("EVAL", p.source()), apply: func(d data) reply {
		d.cached[p.Sorted] = true
		popped := SortedPop(p.Sorted).apply(d).Items
		if len(popped) == 0 {
			return null()
		}
		d.push(p.List, Right, popped[0].String())
		HashIncrement(p.Hash, p.Field).apply(d)
		return popped[0]
	}}
}

// EvalSHA is EVALSHA. A history is too short for its script to be evicted.
func (p Promotion) EvalSHA() Op {
	eval := p.Eval()
	return Op{Commands: p.command("EVALSHA", fmt.Sprintf("%x", sha1.Sum([]byte(p.source())))), followUp: remedy(noScript, eval), apply: func(d data) reply {
		if !d.cached[p.Sorted] {
			return failure(noScript)
		}
		return eval.apply(d)
	}}
}
