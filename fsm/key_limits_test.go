package fsm_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// acrossDatabases mixes the commands that span databases with changes to what they carry.
func (w *twins) acrossDatabases(count int) (commands []entry.Command) {
	for range count {
		key, other, db := w.oneOf("a", "b"), w.oneOf("a", "b", "c"), w.oneOf("0", "1", "2")
		command := words(w.oneOf("SWAPDB 0 "+db, "SWAPDB 1 "+db, "MOVE "+key+" "+db, "COPY "+key+" "+other+" REPLACE DB "+db, "SORT "+key+" STORE "+other,
			"RENAME "+key+" "+other, "RPUSH "+key+" 2 1", "RPUSH "+key+" 3", "LMOVE "+key+" c LEFT LEFT", "PEXPIRE "+key+" 500", "Q.TAKE 1 "+key+" TIED LEASE 40",
			"Q.PUSH "+key+" 4 DELAY 20", w.oneOf("FLUSHDB", "DEL "+key, "Q.POLICY SET c reclaim-after 30", "WATCH "+key)))
		command.DB = w.IntN(3)
		commands = append(commands, command)
	}
	return commands
}

func TestChangesAcrossDatabasesAreUndone(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := &twins{logMaker: newLogMaker(seed), t: t, tried: threeMembers(), spared: threeMembers()}
			for range 50 {
				data := w.entry()
				applyEncoded(t, w.tried, data, false)
				applyEncoded(t, w.spared, data, false)
				kept := entry.Op{Transaction: true, Commands: w.acrossDatabases(5)}
				w.apply(kept, kept, w.acrossDatabases(5))
				held, heldBytes := w.tried.Snapshot(), encoded(t, w.spared.Snapshot())
				w.apply(kept, kept, nil)
				commands := w.acrossDatabases(20)
				w.endAtLimit(commands)
				state := encoded(t, w.spared.Snapshot())
				if !bytes.Equal(encoded(t, w.tried.Snapshot()), state) || !bytes.Equal(encoded(t, held), heldBytes) {
					t.Fatalf("the states differ, or a snapshot changed, after %q", spelled(commands))
				}
				// What is derived from the state is made anew, so the next round finds any that went wrong in the other.
				var err error
				if w.spared, err = fsm.Restore(bytes.NewReader(state), nil, nil); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// machineWithWideSort has a list q whose elements lead, by GET *, to a GiB.
func machineWithWideSort(t *testing.T) *fsm.Machine {
	m := threeMembers()
	runEach(t, m, single("SETRANGE 1 1048575 x"), single("RPUSH q"+strings.Repeat(" 1", 1024)), single(fsm.SetMaxMemory+" 4000000"))
	return m
}

func TestSortStoresNoMoreThanFits(t *testing.T) {
	m := machineWithWideSort(t)
	for _, op := range []entry.Op{single("SORT q GET * STORE d"), eval("redis.call('lpop', 'q') redis.pcall('sort', 'q', 'get', '*', 'store', 'd')")} {
		got := runEach(t, m, op, single("LLEN q"), single("EXISTS d"))
		expectReply(t, got, "-OOM")
		expectReply(t, got, "\r\n:1024\r\n:0\r\n")
	}
}

func TestSortStopsAtTheLimitOfAReply(t *testing.T) {
	m := machineWithWideSort(t)
	for i, name := range []string{"SORT", "SORT_RO"} {
		op := entry.Op{Transaction: true, Commands: []entry.Command{words("LPOP q"), words(name + " q GET *")}}
		batch := entry.Batch{ID: entry.BatchID{Node: 2, Boot: 1, Seq: uint64(i + 1)}, Runs: []entry.Run{{Ops: entry.Ops(nil).Append(op)}}}
		applyEncoded(t, m, entry.Encode(entry.Newest, m.Now(), nil, [][]byte{batch.Encode()}), false)
		expectReply(t, runEach(t, m, single("LLEN q")), ":1024\r\n")
	}
}

func TestSortStopsAtTheLimitOfWork(t *testing.T) {
	m := threeMembers()
	runEach(t, m, single("SETRANGE 1 15999999 x"), single("RPUSH q"+strings.Repeat(" 1", 1000)))
	expectReply(t, runEach(t, m, single("SORT q BY * ALPHA")), "-ERR too much work")
}

func TestRandomKeyFindsTheOneKeyThatHasNotExpired(t *testing.T) {
	m := threeMembers()
	runEach(t, m, eval("for i = 1, 5000 do redis.call('set', i, 1, 'px', 1) end"))
	read := func(wall int64) string {
		var out reply.Writer
		m.ReadLocally(entry.Ops(nil).Append(single("RANDOMKEY")), entry.Time{Wall: wall}, &out)
		return string(out.Bytes())
	}
	drawn := map[string]bool{}
	for range 20 {
		drawn[read(0)] = true
	}
	if len(drawn) < 10 {
		t.Errorf("20 draws gave only %v", drawn)
	}
	if got := read(10); got != "$-1\r\n" {
		t.Errorf("got %q when all keys had expired", got)
	}
	runEach(t, m, single("SET lasting 1"))
	if got := read(10); got != "$7\r\nlasting\r\n" {
		t.Errorf("got %q", got)
	}
}
