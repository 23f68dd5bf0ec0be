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
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
)

const mebibyte = 1 << 20

var kilobyteJob = strings.Repeat("j", 1016)

// limited is a machine with one client, on node 1.
type limited struct {
	*fsm.Machine
	t *testing.T
}

// newLimited takes the memory and the disk of the smallest member.
func newLimited(t *testing.T, memoryBytes, diskBytes int64) limited {
	m := limited{threeMembers(), t}
	m.apply(entry.Newest, entry.Batch{Profile: &entry.Profile{MemoryBytes: memoryBytes}, PutBacks: entry.Ops(nil).Append(fsm.DiskReport(1, diskBytes))})
	return m
}

func (m limited) apply(version entry.Version, batch entry.Batch) {
	batch.ID = entry.BatchID{Node: 1, Boot: 1, Seq: m.Index() + 1}
	applyEncoded(m.t, m.Machine, entry.Encode(version, m.Now(), nil, [][]byte{batch.Encode()}), false)
}

func (m limited) run(op entry.Op) string { return string(runOps(m.t, m.Machine, 1, op).Replies) }

func (m limited) expect(op entry.Op, start string) {
	m.t.Helper()
	if got := m.run(op); !strings.HasPrefix(got, start) {
		m.t.Fatalf("%.100q: got %.200q, want %q", op.Commands[0].Args, got, start)
	}
}

func (m limited) succeed(lines ...string) {
	m.t.Helper()
	for _, line := range lines {
		if got := m.run(single(line)); got[0] == '-' {
			m.t.Fatalf("%.100s: %s", line, got)
		}
	}
}

// until runs an op for each round until one gets an error, which must be the one given.
func (m limited) until(want string, op func(round int) entry.Op) (rounds int) {
	m.t.Helper()
	for ; rounds < 20_000; rounds++ {
		if got := m.run(op(rounds)); got[0] == '-' {
			if !strings.Contains(got, want) {
				m.t.Fatalf("after %d rounds got %s, want %s", rounds, got, want)
			}
			return rounds
		}
	}
	m.t.Fatalf("never got %s", want)
	return rounds
}

func always(op entry.Op) func(int) entry.Op { return func(int) entry.Op { return op } }

func pushJobs(key string, count int) string {
	return "RPUSH " + key + strings.Repeat(" "+kilobyteJob, count)
}

func multi(lines ...string) entry.Op {
	op := entry.Op{Transaction: true}
	for _, line := range lines {
		op.Commands = append(op.Commands, words(line))
	}
	return op
}

// atMaxDisk has a list q that takes all of a maxdisk of a MiB.
func atMaxDisk(t *testing.T) limited {
	m := newLimited(t, 1<<30, 40*mebibyte)
	m.succeed(fsm.SetMaxDisk+" 1048576", pushJobs("q", 1270))
	m.until(quota.ErrOutOfDisk, always(single(pushJobs("q", 1))))
	return m
}

func TestTheDefaultLimitsFollowTheSmallestMember(t *testing.T) {
	m := newLimited(t, 4000, 80_000)
	expectLimits := func(memory, disk int64) {
		t.Helper()
		if got := m.Stats(); got.MaxBytes != memory || got.MaxBacklogBytes != disk {
			t.Fatalf("the limits are %d and %d, want %d and %d", got.MaxBytes, got.MaxBacklogBytes, memory, disk)
		}
	}
	expectLimits(1000, 32_000)
	m.run(fsm.DiskReport(2, 4000))
	expectLimits(500, 1600)
	m.run(fsm.DiskReport(2, 2000)) // Only node 2 can correct that.
	expectLimits(500, 1600)
	m.succeed(fsm.SetMaxDisk + " 7")
	m.Machine = restoredFrom(t, m.Machine)
	expectLimits(500, 7)
	m.succeed(fsm.SetMaxDisk + " 0")
	expectLimits(500, 1600)
	m.SetMembers(m.Index()+1, []uint64{1, 3})
	expectLimits(1000, 32_000)
}

func restoredFrom(t *testing.T, m *fsm.Machine) *fsm.Machine {
	restored, err := fsm.Restore(bytes.NewReader(encoded(t, m.Snapshot())), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return restored
}

func TestEveryWayToVersion2GivesTheSameCharges(t *testing.T) {
	m, store := limited{threeMembers(), t}, blocktest.Sized(64<<10)
	var ops entry.Ops
	for _, line := range []string{"SET s v EX 100", "HSET h f v", "Q.PUSH d x DELAY 9000", "RPUSH short x", pushJobs("q", 1024)} {
		ops = ops.Append(single(line))
	}
	m.apply(entry.Oldest, entry.Batch{Runs: []entry.Run{{Conn: 1, Ops: ops}}})
	if got := m.Stats(); got.UsedBytes < mebibyte || got.BacklogBytes != 0 {
		t.Fatalf("version 1 has %+v", got)
	}
	reset, held := restoredFrom(t, m.Machine), m.Snapshot()
	reset.ResetCluster(1, 7, 9)
	m.SealInto(store)
	m.apply(entry.Newest, entry.Batch{})
	if got := m.Stats(); got.BacklogBytes != mebibyte-block.Allowance || got.UsedBytes > mebibyte/3 {
		t.Errorf("version 2 has %+v", got)
	}
	if store.WrittenBytes < mebibyte/2 || len(held.Blocks()) > 0 {
		t.Errorf("%d bytes were sealed, and an earlier snapshot got %d blocks", store.WrittenBytes, len(held.Blocks()))
	}
	if raised, restored := m.Stats(), restoredFrom(t, m.Machine).Stats(); raised != restored || raised != reset.Stats() {
		t.Errorf("raised: %+v\nrestored: %+v\nreset: %+v", raised, restored, reset.Stats())
	}
}

func TestMaxDiskRefusesOnlyWhatAddsToTheBacklog(t *testing.T) {
	m := atMaxDisk(t)
	large := strings.Repeat("x", 2*block.Allowance)
	for _, line := range []string{"LPUSHX q " + kilobyteJob, "Q.PUSH q " + kilobyteJob + " DELAY 5", "LSET q 0 " + large, "RPUSH new " + large, "COPY q c"} {
		m.expect(single(line), "-"+quota.ErrOutOfDisk)
	}
	m.succeed(fsm.SetMaxDisk+" 1", "SET beat "+large, "HSET h f v", pushJobs("short", 100), "XADD s * f v", "COPY short c",
		"LMOVE short q LEFT RIGHT", "LMOVE q working LEFT RIGHT", "Q.TAKE 1 q", "LPOP q")
	before := m.Stats().BacklogBytes
	m.apply(entry.Newest, entry.Batch{PutBacks: entry.Ops(nil).Append(single(pushJobs("q", 1)))})
	if grown := m.Stats().BacklogBytes - before; grown != 1024 {
		t.Errorf("a put-back added %d bytes", grown)
	}
}

func TestTrialsAreJudgedByTheBacklogTheyEndWith(t *testing.T) {
	m, push := atMaxDisk(t), "redis.call('rpush', 'q', ('j'):rep(1016)) "
	before, stats := m.Snapshot().DataDigest(), m.Stats()
	m.expect(multi("SET k v", pushJobs("q", 1)), "-EXECABORT Transaction discarded because of: "+quota.ErrOutOfDisk)
	m.expect(eval("redis.call('incr', 'id') "+push), "-"+quota.ErrOutOfDisk)
	m.expect(eval("local s = ('j'):rep(2^20) while true do redis.call('rpush', 'q', s) end"), "-"+quota.ErrOutOfDisk)
	if m.Snapshot().DataDigest() != before || m.Stats() != stats {
		t.Fatal("a refused op left a trace")
	}
	m.expect(multi(pushJobs("q", 1), "LTRIM q 1 -1"), "*2")
	m.expect(eval(push+"redis.call('lpop', 'q')"), "$-1")

	m.succeed("SADD locks" + distinctKeys(5000, ""))
	const remove, much = "redis.call('spop', 'locks') ", "redis.call('rpush', 'q', ('j'):rep(2^18)) "
	trimming := m.until(quota.ErrOutOfDisk, always(eval(much+remove)))
	consuming := m.until(quota.ErrOutOfDisk, always(eval(remove+much)))
	if trimming == 0 || consuming == 0 {
		t.Errorf("%d scripts that remove last had an overdraft, and then %d that remove first", trimming, consuming)
	}
}

func TestMovesCannotFillTheDisk(t *testing.T) {
	m := newLimited(t, 1<<30, 10*mebibyte)
	m.until(quota.ErrOutOfDisk, func(int) entry.Op {
		m.succeed("LMOVEM q done LEFT RIGHT COUNT 100 BULK")
		return single(pushJobs("q", 100))
	})
	if got := m.Stats().BacklogBytes; got > 5*mebibyte {
		t.Errorf("the backlog reached %d bytes", got)
	}
	m.expect(eval("redis.call('rpush', 'q', 'x')"), "-"+quota.ErrOutOfDisk)
	m.succeed("SET beat 1", "LPOP done 1000", "RPUSH q x")
}

func TestRemovingALongListTakesLittleToUndo(t *testing.T) {
	m := newLimited(t, 64*mebibyte, 1<<40)
	m.succeed(slices.Repeat([]string{"RPUSH q " + strings.Repeat("j", 8*mebibyte)}, 10)...)
	before := m.Stats()
	for _, line := range []string{"DEL q", "UNLINK q", "RENAME q r", "FLUSHDB", "SET q v"} {
		call := "redis.call('" + strings.Join(strings.Fields(line), "', '") + "') "
		m.expect(eval(call+"return ('x'):rep(2^40)"), "-ERR the script passed its limit of")
		if got := m.Stats(); got.BacklogBytes != before.BacklogBytes || got.UsedBytes != before.UsedBytes {
			t.Fatalf("undoing %s gave %+v, want %+v", line, got, before)
		}
	}
	m.expect(multi("RENAME q r", "DEL r"), "*2")
	if got := m.Stats(); got.BacklogBytes != 0 || got.UsedBytes != 0 {
		t.Errorf("%+v is left", got)
	}
}

func TestTakesCannotCarryTheBacklogIntoMemory(t *testing.T) {
	const memoryBytes = 8 * mebibyte
	fillList := func(m limited) { m.succeed(slices.Repeat([]string{pushJobs("q", 1000)}, 6)...) }
	for name, c := range map[string]struct {
		fill         func(limited)
		take, finish string
	}{
		"leases":  {fillList, "Q.TAKE 1 q COUNT 700", fsm.SetMaxMemory + " 0"},
		"fan-out": {fillList, "LMOVEM q to# LEFT RIGHT COUNT 10 BULK", "DEL to0 to1"},
		"claims": {func(m limited) {
			m.succeed("Q.POLICY SET to reclaim-after 9000", "RPUSH q"+strings.Repeat(" x", 100_000))
		}, "LMOVEM q to LEFT RIGHT COUNT 100 BULK", "LPOP to 200"},
		"pending entries": {func(m limited) {
			m.expect(eval("for i = 1, 6000 do redis.call('xadd', 's', i, 'f', 'v') end"), "$-1")
			m.succeed("XGROUP CREATE s g 0")
		}, "XREADGROUP GROUP g c STREAMS s >", "XACK s g 1 2 3"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newLimited(t, memoryBytes, 1<<40)
			c.fill(m)
			m.succeed("XADD other 1 f v", "XGROUP CREATE other g 0", "XGROUP CREATECONSUMER other g c")
			if name == "pending entries" {
				m.succeed("XGROUP CREATECONSUMER s g c")
			}
			m.succeed(fsm.SetMaxMemory + " 1")
			before := m.UsedBytes()
			take := func(round int) entry.Op { return single(strings.ReplaceAll(c.take, "#", fmt.Sprint(round))) }
			rounds := m.until(quota.ErrTakenTooMuch, take)
			if grown := m.UsedBytes() - before; grown < memoryBytes/64 || grown > memoryBytes/15 {
				t.Errorf("%d takes added %d bytes", rounds, grown)
			}
			if name != "fan-out" {
				m.expect(single("XREADGROUP GROUP g c STREAMS other >"), "*1")
			}
			m.Machine = restoredFrom(t, m.Machine)
			m.expect(take(rounds), "-"+quota.ErrTakenTooMuch)
			if m.succeed(c.finish); m.run(take(rounds))[0] == '-' {
				t.Error("takes did not go on")
			}
		})
	}
}

func TestAWorkerDrainsAQueueAtBothLimits(t *testing.T) {
	m := newLimited(t, 8*mebibyte, 1<<40)
	m.succeed(pushJobs("q", 1500), pushJobs("q", 1500), fsm.SetMaxMemory+" 1", fsm.SetMaxDisk+" 1")
	for rounds := 0; m.run(single("LLEN q")) != ":0\r\n"; rounds++ {
		ack := "Q.ACK q"
		lines := strings.Split(m.run(single("Q.TAKE 1 q COUNT 3000")), "\r\n")
		for i, line := range lines {
			if line == "q" {
				ack += " " + lines[i+2]
			}
		}
		if m.succeed(ack); rounds > 20 {
			t.Fatal("the takes are too short")
		}
	}
}

func TestTheLimitOnAReplyFollowsTheMemory(t *testing.T) {
	m := newLimited(t, 440*mebibyte, 1<<40)
	m.succeed(slices.Repeat([]string{"RPUSH q " + strings.Repeat("j", 7*mebibyte)}, 8)...)
	m.expect(single("LPOP q 8"), "-ERR the reply would be larger than 55 MiB")
	m.expect(single("LLEN q"), ":8")
}
