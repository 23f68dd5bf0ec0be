package fsm_test

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
	"raftlist/fsm/script"
)

// runArguments runs the commands in ARGV, each after its number of words.
const runArguments = `local i = 1
while ARGV[i] do
	redis.pcall(unpack(ARGV, i + 1, i + ARGV[i]))
	i = i + ARGV[i] + 1
end
`

var (
	pastStringLimit = words("SETRANGE long 20000000 x")
	receiptPattern  = regexp.MustCompile(`0{16}-\d+`)
)

func scriptOf(source string, commands []entry.Command) entry.Command {
	eval := entry.Command{Args: [][]byte{[]byte("EVAL"), []byte(source), []byte("0")}}
	for _, command := range commands {
		eval.Args = append(append(eval.Args, []byte(fmt.Sprint(len(command.Args)))), command.Args...)
	}
	return eval
}

// twins are two machines, of which only tried runs the ops that meet a limit.
type twins struct {
	*logMaker
	t             *testing.T
	tried, spared *fsm.Machine
	receipts      [][]byte
}

// command adds to the table's commands what random arguments seldom give.
func (w *twins) command() entry.Command {
	key, source := w.oneOf("a", "b", "c", "d"), fmt.Sprint("return ", w.IntN(4))
	switch w.IntN(16) {
	case 0:
		return words(w.oneOf(pubsub.AddChannels, pubsub.AddPatterns, pubsub.AddChannels, pubsub.RemoveChannels, pubsub.RemovePatterns, pubsub.AddShards, pubsub.RemoveShards) + " " + w.oneOf("0", "1", "2"))
	case 1:
		return words(w.oneOf(fsm.SetMaxMemory+" 1000000"+w.oneOf("00", "11"), fsm.SetLimitFactor+" "+w.oneOf("1", "2"), "PUBLISH 1 m", "SPUBLISH 1 m", "WATCH "+key))
	case 2:
		return scriptOf(source, nil)
	case 3:
		return words(w.oneOf("EVALSHA "+script.Digest([]byte(source))+" 0", "SPOP s", "SPOP s 3", "ZPOPMIN z 2", "ZREMRANGEBYRANK z 0 -1", "HDEL h 1 2", "INCR n", "APPEND n 1"))
	case 4:
		return words(w.oneOf("SADD s 0 1 2 3 4 5", "ZADD z 1 a 2 b 3 c", "ZINCRBY z 1 b", "HSET h 1 a 2 b", "HINCRBY h 3 1", "SETRANGE n 1 77", "BITFIELD n INCRBY u4 12 1", "RENAME h s"))
	case 5:
		return words("RPUSH " + key + strings.Repeat(" 1 "+strings.Repeat("x", 1+w.IntN(5000)), 1+w.IntN(20)))
	case 6:
		return words(w.oneOf("Q.TAKE 1 "+key+" COUNT 2 LEASE 200 "+w.oneOf("", "TIED"), "Q.PUSH "+key+" 1 DEDUP "+w.oneOf("x", "y DELAY 30"),
			"Q.POLICY SET "+key+" "+w.oneOf("reclaim-after 90", "archive-length 2", "max-deliveries 2", "dedup-window 50", "backoff 20", "max-deliveries 1 dead-letter d")))
	case 7:
		if len(w.receipts) > 0 {
			receipt := w.receipts[max(len(w.receipts)-1-w.IntN(4), 0)]
			return words(fmt.Sprintf(w.oneOf("Q.ACK %s %s", "Q.NACK %s %s", "Q.NACK %s %s DELAY 9", "Q.EXTEND %s %s 99", "Q.NACK %s %s DEAD", "Q.CANCEL %s %s", "Q.PROMOTE %s %s", "Q.RETRY %s %s"), key, receipt))
		}
	}
	return w.logMaker.command()
}

func (w *twins) commands(count int) (commands []entry.Command) {
	for range count {
		commands = append(commands, w.command())
	}
	return commands
}

// apply gives each machine its own first op, whose replies it returns, and then the same others. All else must agree.
func (w *twins) apply(tried, spared entry.Op, others []entry.Command) (triedReply []byte) {
	id, conn := &w.last[w.IntN(3)], w.Uint64N(6)
	id.Seq++
	var outcomes [2]entry.Outcome
	for i, m := range []*fsm.Machine{w.spared, w.tried} {
		ops := entry.Ops(nil).Append([]entry.Op{spared, tried}[i])
		for _, command := range others {
			ops = ops.Append(entry.Op{Commands: []entry.Command{command}})
		}
		batch := entry.Batch{ID: *id, Runs: []entry.Run{{Conn: conn, Ops: ops}}}
		outcomes[i] = applyEncoded(w.t, m, entry.Encode(entry.Newest, w.now, nil, [][]byte{batch.Encode()}), true)[0]
		run := &outcomes[i].Runs[0]
		triedReply, run.Replies = reply.Cut(run.Replies)
	}
	w.receipts = append(w.receipts, receiptPattern.FindAll(outcomes[0].Runs[0].Replies, -1)...)
	if !reflect.DeepEqual(outcomes[0], outcomes[1]) {
		w.t.Fatalf("after %q the outcome is\n%+v\nnot\n%+v", spelled(tried.Commands), outcomes[1], outcomes[0])
	}
	if got, want := visible(w.tried), visible(w.spared); got != want {
		w.t.Fatalf("after %q the machine shows\n%s\nnot\n%s", spelled(tried.Commands), got, want)
	}
	return triedReply
}

func spelled(commands []entry.Command) (lines []string) {
	for _, command := range commands {
		lines = append(lines, strings.Trim(fmt.Sprintf("%.30s", command.Args), "[]"))
	}
	return lines
}

func visible(m *fsm.Machine) string {
	return fmt.Sprint(m.Stats(), m.NextTimers(), m.Awaited(), m.Relied(), m.Events(1), m.Events(2), m.Events(3), m.AudienceBeyond(0))
}

// endAtLimit runs the commands in a script or transaction that then meets a limit.
func (w *twins) endAtLimit(commands []entry.Command) {
	tried, spared := entry.Op{}, single("TIME")
	ended := append(slices.Clone(commands), pastStringLimit)
	switch half := len(commands) / 2; w.IntN(4) {
	case 0:
		tried.Commands = []entry.Command{scriptOf(runArguments, ended)}
	case 1:
		tried.Commands = []entry.Command{scriptOf(runArguments+"return ('x'):rep(2^40)", commands)}
	case 2:
		tried.Transaction, tried.Commands = true, append(slices.Clone(commands[:half]), scriptOf(runArguments, ended[half:]), w.command())
	default:
		tried.Transaction, tried.Commands = true, append(ended, w.command())
	}
	if tried.Transaction {
		spared = entry.Op{Transaction: true} // EXEC ends a watch, whatever its result.
	}
	if got := w.apply(tried, spared, w.commands(w.IntN(3))); got[0] != '-' || tried.Transaction != bytes.HasPrefix(got, []byte("-EXECABORT")) {
		w.t.Fatalf("%q gave %q", spelled(tried.Commands), got)
	}
}

func TestAnOpThatMeetsALimitLeavesNoTrace(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := &twins{logMaker: newLogMaker(seed), t: t, tried: threeMembers(), spared: threeMembers()}
			for range 25 {
				data := w.entry()
				applyEncoded(t, w.tried, data, false)
				applyEncoded(t, w.spared, data, false)
				kept := entry.Op{Transaction: true, Commands: w.commands(4)}
				w.apply(kept, kept, w.commands(10))
				held, heldBytes := w.tried.Snapshot(), encoded(t, w.spared.Snapshot())
				commands := w.commands(24)
				for count := range len(commands) + 1 {
					if w.endAtLimit(commands[:count]); count%8 == 7 && !bytes.Equal(encoded(t, w.tried.Snapshot()), encoded(t, w.spared.Snapshot())) {
						t.Fatalf("the states differ after a part of %q", spelled(commands[:count]))
					}
				}
				if !bytes.Equal(encoded(t, held), heldBytes) {
					t.Fatal("undoing changed a snapshot, or the states differ")
				}
			}
		})
	}
}

func eval(source string) entry.Op { return entry.Op{Commands: []entry.Command{scriptOf(source, nil)}} }

// runEach gives each op an entry of its own, since a slow one ends its connection's turn.
func runEach(t *testing.T, m *fsm.Machine, ops ...entry.Op) (all entry.RunOutcome) {
	for _, op := range ops {
		all.Replies = append(all.Replies, runOps(t, m, 1, op).Replies...)
	}
	return all
}

// machineWithJobs has so many jobs of a MiB in the list q.
func machineWithJobs(t *testing.T, count int) *fsm.Machine {
	m := threeMembers()
	runEach(t, m, slices.Repeat([]entry.Op{single("RPUSH q " + strings.Repeat("j", 1<<20))}, count)...)
	return m
}

func TestAScriptThatDoesNotGrowTheDataRunsAtTheMemoryLimit(t *testing.T) {
	m := machineWithJobs(t, 40)
	runEach(t, m, single("RPUSH r x"), single(fsm.SetMaxMemory+" 1"))
	expectReply(t, runEach(t, m, eval("for i = 0, 38 do redis.call('rpush', 'r', redis.call('lindex', 'q', i)) end redis.call('ltrim', 'q', 39, -1)"), single("LLEN r")), ":40\r\n")
	expectReply(t, runEach(t, m, eval("redis.call('rpush', 'q', redis.call('rpop', 'r'))"), single("LLEN q")), ":2\r\n")
}

func TestAScriptPastItsOverdraftLosesNoJob(t *testing.T) {
	m := machineWithJobs(t, 1)
	runEach(t, m, single(fsm.SetMaxMemory+" 1"))
	got := runEach(t, m, eval("local job = redis.call('lpop', 'q') for i = 1, 70 do redis.pcall('hset', 'copies', i, job) end"), single("LLEN q"), single("HLEN copies"))
	expectReply(t, got, "-OOM")
	expectReply(t, got, "\r\n:1\r\n:0\r\n")
}

func TestConsumersGoOnOnceProducersHaveUsedTheOverdraft(t *testing.T) {
	m := machineWithJobs(t, 1)
	runEach(t, m, eval("for i = 1, 32 do redis.call('set', i, ('j'):rep(2^20)) end"), single(fsm.SetMaxMemory+" 1"))
	expectReply(t, runEach(t, m, eval("redis.call('del', 'none') redis.call('rpush', 'q', 'more')")), "OOM")
	expectReply(t, runEach(t, m, eval("return redis.call('zadd', 'reserved', 1, redis.call('lpop', 'q'))")), ":1\r\n")
}

func TestWhatUndoKeepsIsBounded(t *testing.T) {
	m := threeMembers()
	runEach(t, m, single("HSET h f v"), single(fsm.SetMaxMemory+" 4000000"))
	overwrite := entry.Op{Transaction: true, Commands: slices.Repeat([]entry.Command{
		scriptOf("local text = ('x'):rep(2^20) for i = 1, 25 do redis.call('hset', 'h', 'f', text) end", nil)}, 2)}
	expectReply(t, runEach(t, m, overwrite), "MiB to undo, so none was made; change less at a time, or raise script-limit-factor")
	expectReply(t, runEach(t, m, single("HGET h f")), "$1\r\nv\r\n")
	expectReply(t, runEach(t, m, single(fsm.SetLimitFactor+" 2"), overwrite), "+OK\r\n*2\r\n")
}

func TestDroppingOrRenamingIsNeverTooMuchToUndo(t *testing.T) {
	for _, line := range []string{"DEL q", "FLUSHALL", "LTRIM q 1 0", "RENAME q r"} {
		m := machineWithJobs(t, 40)
		runEach(t, m, single(fsm.SetMaxMemory+" 1"))
		expectReply(t, runEach(t, m, entry.Op{Transaction: true, Commands: []entry.Command{words(line), words("EXISTS q")}}), "\r\n:0\r\n")
	}
}

func TestATransactionWithTooLargeAReplyTakesNothing(t *testing.T) {
	m := machineWithJobs(t, 4)
	op := entry.Op{Transaction: true, Commands: append([]entry.Command{words("LPOP q")}, slices.Repeat([]entry.Command{words("LRANGE q 0 -1")}, 200)...)}
	batch := entry.Batch{ID: entry.BatchID{Node: 2, Boot: 1, Seq: 1}, Runs: []entry.Run{{Ops: entry.Ops(nil).Append(op)}}}
	applyEncoded(t, m, entry.Encode(entry.Newest, m.Now(), nil, [][]byte{batch.Encode()}), false)
	expectReply(t, runEach(t, m, single("LLEN q")), ":4\r\n")
}

func TestAScriptStoresNoLongerElementThanAClientCan(t *testing.T) {
	m := threeMembers()
	got := runEach(t, m, single("RPUSH q job"), eval("redis.call('lpop', 'q') redis.pcall('rpush', 'r', ('x'):rep(2^24 + 1))"), single("LLEN q"), single("LLEN r"))
	expectReply(t, got, "-ERR a command's argument is longer than 16 MiB")
	expectReply(t, got, "\r\n:1\r\n:0\r\n")
	expectReply(t, runEach(t, m, eval("return redis.call('rpush', 'r', ('x'):rep(2^24))")), ":1\r\n")
}
