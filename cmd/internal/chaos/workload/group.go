package workload

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/cmd/internal/chaos/check"
)

// callsPerGroup keeps each history short, since the search for an order can take exponential time.
const callsPerGroup = 48

// subject is the types that a group's calls are on. Calls spread over all types would seldom meet.
type subject int

const (
	onLists subject = iota
	onMembers
	onStream
	onQueue
)

// group is a few keys with a history of their own.
type group struct {
	name      string
	subject   subject
	calls     []record
	loneReads []record
	delays    atomic.Int64 // given out so far
}

// record is a call before the run's end has shown what became of its node.
type record struct {
	op   check.Op
	conn string
	result
}

func (g *group) lists() [2]string { return [2]string{g.name + ":a", g.name + ":b"} }
func (g *group) counter() string  { return g.name + ":n" }
func (g *group) hash() string     { return g.name + ":h" }
func (g *group) set() string      { return g.name + ":s" }
func (g *group) sorted() string   { return g.name + ":z" }

func (g *group) stream() check.Stream { return check.Stream{Key: g.name + ":x", Group: "g"} }

func (g *group) queue() check.Queue { return check.Queue{Key: g.lists()[0]} }

// newDelay is unlike the group's others, by more than any fault sets a clock off, and in no order with them.
func (g *group) newDelay() time.Duration {
	const slots, stride, slot = 1009, 613, 72 * time.Hour
	return time.Duration(1+g.delays.Add(1)*stride%slots) * slot
}

// The fields of a group's hash, the members of its set, and the consumers of its stream.
const firstName, secondName = "x", "y"

func (g *group) promotion() check.Promotion {
	return check.Promotion{Sorted: g.sorted(), List: g.lists()[0], Hash: g.hash(), Field: firstName}
}

// reads together show all that the group's calls can change.
func (g *group) reads() []check.Op {
	switch g.subject {
	case onLists:
		return []check.Op{check.Range(g.lists()[0]), check.Range(g.lists()[1]), check.Count(g.counter())}
	case onQueue:
		return []check.Op{check.Range(g.lists()[0]), check.Range(g.lists()[1]), g.queue().Delayed()}
	case onStream:
		return []check.Op{g.stream().Range(), g.stream().Pending()}
	}
	return []check.Op{check.Range(g.lists()[0]), check.SortedRange(g.sorted()),
		check.HashGet(g.hash(), firstName), check.HashGet(g.hash(), secondName),
		check.SetHas(g.set(), firstName), check.SetHas(g.set(), secondName)}
}

func (g *group) readOut() check.Op { return check.Transaction(g.reads()...) }

// farewell is what a client sends on leaving the group. The read also pins down its connection's UNCERTAIN
// calls, which may not run later. A long run would otherwise meet the limit on the number of policies.
func (g *group) farewell() []check.Op {
	if g.subject == onQueue {
		return []check.Op{g.queue().DropPolicy(), g.readOut()}
	}
	return []check.Op{g.readOut()}
}

// team is a few clients that share one group at a time.
type team struct {
	name    string
	version *clusterVersion
	// offset makes teams start on different subjects.
	offset int

	mu     sync.Mutex
	groups []*group
	open   *group
}

func (t *team) current() *group {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		subjects := []subject{onMembers, onLists}
		if t.version.atLeast(streamsVersion) {
			subjects = append(subjects, onStream, onQueue)
		}
		t.open = &group{name: fmt.Sprintf("%s%d", t.name, len(t.groups)), subject: subjects[(t.offset+len(t.groups))%len(subjects)]}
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

// recordLoneRead never retires a group: reads add little to the search.
func (t *team) recordLoneRead(g *group, r record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	g.loneReads = append(g.loneReads, r)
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

func (c *chooser) read(g *group) check.Op {
	reads := g.reads()
	if g.subject == onQueue {
		reads = append(reads, g.queue().Info())
	}
	return reads[c.random.IntN(len(reads))]
}

// plain is an operation that a transaction can hold.
func (c *chooser) plain(g *group) check.Op {
	switch g.subject {
	case onLists:
		return c.onLists(g)
	case onQueue:
		return c.onQueue(g)
	case onStream:
		return c.onStream(g)
	default:
		return c.onMembers(g)
	}
}

func (c *chooser) anyName() string { return []string{firstName, secondName}[c.random.IntN(2)] }

// onStream reads more often than it adds, so blocked readers often have to wait.
func (c *chooser) onStream(g *group) check.Op {
	s, entry := g.stream(), c.random.IntN(callsPerGroup/8)
	switch n := c.random.IntN(20); {
	case n < 6:
		return s.Add(c.newID())
	case n < 10:
		return s.ReadGroup(c.anyName())
	case n < 14:
		return s.Acknowledge(entry)
	case n < 16:
		return s.ClaimAll(c.anyName())
	case n < 17:
		return s.Delete(entry)
	default:
		return c.read(g)
	}
}

// onQueue resumes more often than it pauses, so elements also flow.
func (c *chooser) onQueue(g *group) check.Op {
	q := g.queue()
	switch n := c.random.IntN(20); {
	case n < 3:
		return check.Push(q.Key, c.end(), c.newID())
	case n < 4:
		return q.PushOverdue(c.end(), c.newID())
	case n < 6:
		return q.PushDelayed(c.end(), c.newID(), g.newDelay())
	case n < 8:
		return q.PushAt(c.end(), c.newID(), time.Now(), g.newDelay())
	case n < 10:
		return check.Pop(q.Key, c.end())
	case n < 11:
		return check.Move(q.Key, g.lists()[1], c.end(), c.end())
	case n < 13:
		return q.Pause()
	case n < 16:
		return q.Resume()
	case n < 18:
		return q.Info()
	default:
		return c.read(g)
	}
}

func (c *chooser) onMembers(g *group) check.Op {
	name := c.anyName()
	switch n := c.random.IntN(20); {
	case n < 6:
		return check.SortedAdd(g.sorted(), c.newID())
	case n < 8:
		return check.SortedPop(g.sorted())
	case n < 9:
		return g.promotion().Eval()
	case n < 11:
		return check.HashIncrement(g.hash(), name)
	case n < 12:
		return check.HashSet(g.hash(), name, c.random.IntN(1000))
	case n < 13:
		return check.HashDelete(g.hash(), name)
	case n < 15:
		return check.SetAdd(g.set(), name)
	case n < 17:
		return check.SetRemove(g.set(), name)
	default:
		return c.read(g)
	}
}

// onLists balances pops with pushes, so lists are often empty.
func (c *chooser) onLists(g *group) check.Op {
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
	wait := []time.Duration{20 * time.Millisecond, 200 * time.Millisecond}[c.random.IntN(2)]
	timeout := fmt.Sprint(wait.Seconds())
	switch n := c.random.IntN(20); {
	case n < 3 && g.subject == onStream:
		return g.stream().BlockingReadGroup(c.anyName(), millis(wait))
	case n < 2 && g.subject == onMembers:
		return check.BlockingSortedPop(g.sorted(), timeout)
	case n < 4 && g.subject == onMembers:
		return g.promotion().EvalSHA()
	case n >= 19 && g.subject == onQueue:
		return g.queue().Take(forever)
	case n >= 17 && g.subject == onQueue:
		return g.queue().Steer(c.random.IntN(2), g.queue().Cancel)
	case n >= 14 && g.subject == onQueue:
		return g.queue().Steer(c.random.IntN(2), g.queue().Promote)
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
