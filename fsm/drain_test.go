package fsm_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/block"
	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
)

// pastMaxDisk has a list q of 2 MiB and a long stream of events, on a disk that has since shrunk so that no overdraft is left.
func pastMaxDisk(t *testing.T) limited {
	m := newLimited(t, 1<<30, 1<<40)
	m.succeed(pushJobs("q", 2048), "XADD events * f"+text(block.Allowance), fsm.SetMaxMemory+" 2000000")
	m.run(fsm.DiskReport(1, mebibyte))
	return m
}

func TestWorkersThatMoveDueJobsFirstDrainPastMaxDisk(t *testing.T) {
	m := pastMaxDisk(t)
	const migrate = `local due = redis.call('zrange', 'delayed', 0, -1) redis.call('rpush', 'q', unpack(due)) return redis.call('zremrangebyrank', 'delayed', 0, -1)`
	delay := func(round int) entry.Op { return single(fmt.Sprint("ZADD delayed 0 ", round, text(50_000)[1:])) }
	before := m.Stats().BacklogBytes
	m.until(quota.ErrOutOfMemory, func(round int) entry.Op {
		if round%3 == 2 {
			m.expect(eval(migrate), ":")
		}
		return delay(round)
	})
	if grown := m.Stats().BacklogBytes - before; grown < mebibyte || grown > 2_000_000 {
		t.Errorf("producers added %d bytes by way of the workers", grown)
	}
	m.Machine = restoredFrom(t, m.Machine)
	m.expect(delay(0), "-"+quota.ErrOutOfMemory)
	m.succeed("LPOP q 100", "HSET unacked tag "+kilobyteJob)
	m.expect(multi("LPUSH q "+kilobyteJob, "HDEL unacked tag"), "*2")
	m.expect(delay(0), ":1")
}

func TestOneScriptMovesAnyNumberOfDueJobsAtMaxDisk(t *testing.T) {
	m := atMaxDisk(t)
	m.succeed(fsm.SetMaxMemory + " 100000000")
	m.expect(eval("local job = ('j'):rep(2^20) for i = 1, 48 do redis.call('set', i, job) end"), "$-1")
	m.expect(eval("for i = 1, 48 do redis.call('rpush', 'q', redis.call('getdel', i)) end"), "$-1")
}

func TestWorkersThatLogWhatTheyTakeGoOnPastMaxDisk(t *testing.T) {
	m := pastMaxDisk(t)
	m.succeed("LMOVEM q wait LEFT RIGHT COUNT 3 BULK")
	const log = "redis.call('xadd', 'events', '*', 'event', 'active') "
	m.expect(eval("local job = redis.call('rpoplpush', 'wait', 'active') "+log+"return job"), "$1016")
	m.expect(eval("redis.call('rpoplpush', 'empty', 'active') "+log), "-"+quota.ErrOutOfDisk)
	m.until(quota.ErrOutOfDisk, always(eval("redis.call('lpop', 'q') redis.call('rpush', 'q', ('j'):rep(50000))")))
	if got := m.Stats(); got.UsedBytes > got.MaxBytes || got.BacklogBytes > 4*mebibyte {
		t.Errorf("a producer that pops first reached %+v", got)
	}
}

func TestATransactionsNewKeysCountAgainstMaxmemory(t *testing.T) {
	for _, line := range []string{"SET # v", "RPUSH # v", "XADD # * f v", "Q.PUSH # v DELAY 9"} {
		m := newLimited(t, 1<<30, 1<<40)
		m.succeed(fsm.SetMaxMemory + " 100000")
		lines := make([]string, 1000)
		for i := range lines {
			lines[i] = strings.Replace(line, "#", fmt.Sprint(i), 1)
		}
		if m.expect(multi(lines...), "-EXECABORT Transaction discarded because of: "+quota.ErrOutOfMemory); m.UsedBytes() != 0 {
			t.Errorf("%s left %d bytes", line, m.UsedBytes())
		}
		m.expect(multi(lines[:10]...), "*10")
	}
	m := newLimited(t, 1<<30, 1<<40)
	m.succeed(pushJobs("q", 1000), fsm.SetMaxMemory+" 300000")
	m.expect(multi("SET k v", "Q.TAKE 1 q COUNT 100"), "*2") // Takes have their own overdraft.
}

func TestTheLargestEntryCanBeReadWithTheLeastMemory(t *testing.T) {
	m := newLimited(t, 256*mebibyte, 1<<40)
	add, half := words("XADD s 1"), bytes.Repeat([]byte("x"), command.MaxElementBytes-64)
	add.Args = append(add.Args, half, half)
	m.succeed(fsm.SetMaxMemory+" 200000000", fsm.SetLimitFactor+" 2", "XGROUP CREATE s g 0 MKSTREAM")
	m.expect(entry.Op{Commands: []entry.Command{add}}, "$3")
	m.expect(single("XREADGROUP GROUP g c STREAMS s >"), "*1")
	m.expect(eval("local x = ('x'):rep(13 * 2^20) return redis.call('xadd', 's', 2, x, x, x, x)"), "-ERR Elements are too large")
}

// watchedStore notes the most blocks that were read with none written in between.
type watchedStore struct {
	*blocktest.Store
	readsAtWrite, mostReads int
}

func (s *watchedStore) Write(pieces [][]byte) block.Ref {
	s.mostReads, s.readsAtWrite = max(s.mostReads, s.Reads-s.readsAtWrite), s.Reads
	return s.Store.Write(pieces)
}

func TestRetriedLettersDoNotGatherInMemory(t *testing.T) {
	const letters = 20
	m, store := newLimited(t, 1<<30, 1<<40), &watchedStore{Store: blocktest.Sized(4 << 10)}
	m.SealInto(store)
	m.succeed(slices.Repeat([]string{"RPUSH q" + text(20<<10)}, letters)...)
	for _, receipt := range receiptPattern.FindAllString(m.run(single("Q.TAKE 1 q COUNT 99")), -1) {
		m.succeed("Q.NACK q " + receipt + " DEAD")
	}
	handles := receiptPattern.FindAllString(m.run(single("Q.DEAD q")), -1)
	store.readsAtWrite, store.mostReads = store.Reads, 0
	if m.expect(single("Q.RETRY q "+strings.Join(handles, " ")), fmt.Sprint(":", letters)); store.mostReads > 2 {
		t.Errorf("%d letters were in memory at once", store.mostReads)
	}
}
