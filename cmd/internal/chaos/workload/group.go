package workload

import (
	"fmt"
	"math/rand/v2"
	"sync"

	"raftlist/cmd/internal/chaos/check"
)

// callsPerGroup keeps each history short, since the search for an order can take exponential time.
const callsPerGroup = 48

// group is a few keys with a history of their own.
type group struct {
	name  string
	calls []record
}

// record is a call before the run's end has shown what became of its node.
type record struct {
	op   check.Op
	conn string
	result
}

func (g *group) lists() [2]string { return [2]string{g.name + ":a", g.name + ":b"} }
func (g *group) counter() string  { return g.name + ":n" }

func (g *group) readOut() check.Op {
	return check.Transaction(check.Range(g.lists()[0]), check.Range(g.lists()[1]), check.Count(g.counter()))
}

// team is a few clients that share one group at a time.
type team struct {
	name string

	mu     sync.Mutex
	groups []*group
	open   *group
}

func (t *team) current() *group {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = &group{name: fmt.Sprintf("%s%d", t.name, len(t.groups))}
		t.groups = append(t.groups, t.open)
	}
	return t.open
}

// record retires a group that is full, or in which a call failed: each unknown outcome multiplies the search.
func (t *team) record(g *group, r record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	g.calls = append(g.calls, r)
	if t.open == g && (r.Ending != OK || len(g.calls) >= callsPerGroup) {
		t.open = nil
	}
}

// chooser makes up one client's operations.
type chooser struct {
	random *rand.Rand
	name   string
	pushes int
}

func (c *chooser) end() check.End { return []check.End{check.Left, check.Right}[c.random.IntN(2)] }

// list favours one of the two, so that clients meet.
func (c *chooser) list(g *group) string { return g.lists()[c.random.IntN(4)/3] }

func (c *chooser) newID() string {
	c.pushes++
	return fmt.Sprintf("%s-%d", c.name, c.pushes)
}

// plain is an operation that a transaction can hold. Pops balance pushes, so lists are often empty.
func (c *chooser) plain(g *group) check.Op {
	switch n := c.random.IntN(20); {
	case n < 7:
		return check.Push(c.list(g), c.end(), c.newID())
	case n < 11:
		return check.Pop(c.list(g), c.end())
	case n < 13:
		return check.Move(c.list(g), c.list(g), c.end(), c.end())
	case n < 15:
		return check.Range(c.list(g))
	case n < 16:
		return check.Length(c.list(g))
	case n < 19:
		return check.Increment(g.counter())
	default:
		return check.Count(g.counter())
	}
}

func (c *chooser) single(g *group) check.Op {
	// The short wait races with pushes. The long one is usually served, by a push through another node.
	timeout := []string{"0.02", "0.2"}[c.random.IntN(2)]
	switch n := c.random.IntN(20); {
	case n < 2:
		return check.BlockingPop(c.list(g), c.end(), timeout)
	case n < 3:
		return check.BlockingMove(c.list(g), c.list(g), c.end(), c.end(), timeout)
	case n < 5:
		return check.Transaction(c.plain(g), c.plain(g))
	default:
		return c.plain(g)
	}
}

// pipeline is one to three operations.
func (c *chooser) pipeline(g *group) []check.Op {
	ops := []check.Op{c.single(g)}
	for len(ops) < 3 && c.random.IntN(3) == 0 {
		ops = append(ops, c.single(g))
	}
	return ops
}
