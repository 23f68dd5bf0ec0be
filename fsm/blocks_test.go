package fsm_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// sealing is a machine and its store.
type sealing struct {
	*fsm.Machine
	store *blocktest.Store
}

func newSealing(store *blocktest.Store) *sealing {
	s := &sealing{threeMembers(), store}
	s.SealInto(store)
	return s
}

// restart goes through a local snapshot, or through a whole one as a restored backup does.
func (s *sealing) restart(t *testing.T, local bool) {
	snapshot := s.Snapshot()
	table := snapshot.Blocks()
	if !local {
		table = nil
	}
	var stored bytes.Buffer
	err := snapshot.EncodeLocal(&stored, table)
	if err == nil {
		s.Machine, err = fsm.Restore(&stored, s.store, table)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// backlogScripts meet a limit of ours after they have changed a list, or not, as the data has it.
var backlogScripts = []string{
	`redis.call('ltrim', KEYS[1], 20, -30) redis.call('rpush', KEYS[1], 'x') return redis.call('lrange', KEYS[1], 0, 2)`,
	`redis.call('lrem', KEYS[1], 0, '1') redis.call('ltrim', KEYS[1], 50, -9) redis.call('lpop', KEYS[1], 7) return string.rep('x', 2^30)`,
	`redis.call('xtrim', KEYS[1], 'maxlen', 5) redis.call('xadd', KEYS[1], '*', 'f', 'v') return string.rep('x', 2^30)`,
}

// backlogOps makes lists and streams long, and works on their middle. The table's own commands do the rest.
func (l *logMaker) backlogOps() entry.Ops {
	text := func() string {
		return l.oneOf("1", "1", "2", strings.Repeat("j", 300), strings.Repeat("k", 3000), strings.Repeat("l", 9000))
	}
	list, stream, index := l.oneOf("a", "b"), l.oneOf("c", "d"), fmt.Sprint(l.IntN(300)-150)
	var lines [][]string
	switch l.IntN(4) {
	case 0:
		push := []string{l.oneOf("lpush", "rpush"), list}
		for range l.IntN(150) {
			push = append(push, text())
		}
		lines = append(lines, push)
	case 1:
		for range l.IntN(60) {
			lines = append(lines, []string{"xadd", stream, "*", "f", text()})
		}
	default:
		choices := [][]string{
			{"lset", list, index, text()}, {"lindex", list, index}, {"lrange", list, index, "-100"}, {"linsert", list, "after", "2", text()},
			{"lrem", list, index, text()}, {"lpos", list, text(), "rank", index}, {"ltrim", list, "9", "-9"}, {"lmovem", list, "b", "left", "left", "count", "40", "bulk"},
			{"q.take", "1", list, "count", "30", "lease", "40"}, {"copy", list, "b", "replace"}, {"copy", stream, "d", "replace"},
			{"xgroup", "create", stream, "g", "0"}, {"xreadgroup", "group", "g", "w", "count", "30", "streams", stream, ">"}, {"xrevrange", stream, "+", "-", "count", "50"},
			{"xautoclaim", stream, "g", "v", "0", "0"}, {"xdel", stream, fmt.Sprintf("%d-%d", l.now.Wall-l.Int64N(50), l.IntN(30))},
			{"eval", l.oneOf(backlogScripts...), "1", l.oneOf(list, stream)},
		}
		lines = append(lines, choices[l.IntN(len(choices))])
	}
	var ops entry.Ops
	for _, line := range lines {
		var args [][]byte
		for _, arg := range line {
			args = append(args, []byte(arg))
		}
		ops = ops.Append(entry.Op{Commands: []entry.Command{{Args: args}}})
	}
	return ops
}

func (l *logMaker) backlogEntry() []byte {
	if l.IntN(3) == 0 {
		return l.entry()
	}
	l.last[0].Seq++
	batch := entry.Batch{ID: l.last[0], Runs: []entry.Run{{Conn: 9, Ops: l.backlogOps()}}}
	return entry.Encode(entry.Newest, l.now, nil, [][]byte{batch.Encode()})
}

func TestStorageNeverChangesAResult(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			l, never := newLogMaker(seed), newSealing(blocktest.Never())
			others := map[string]*sealing{"always": newSealing(blocktest.Always()), "at random": newSealing(blocktest.AtRandom(seed))}
			for i := range 300 {
				data, reads := l.backlogEntry(), l.backlogOps()
				want := applyEncoded(t, never.Machine, data, true)
				_, wantSteps := never.ReadLocally(reads, l.now, &reply.Writer{})
				for name, other := range others {
					if got := applyEncoded(t, other.Machine, data, true); !reflect.DeepEqual(got, want) || other.Stats() != never.Stats() {
						t.Fatalf("sealing %s, entry %d has other replies or charges", name, i)
					}
					if _, steps := other.ReadLocally(reads, l.now, &reply.Writer{}); steps != wantSteps {
						t.Fatalf("sealing %s, a read after entry %d takes %d steps, not %d", name, i, steps, wantSteps)
					}
					if i%20 != 19 {
						continue
					}
					if other.restart(t, l.IntN(4) > 0); !bytes.Equal(encoded(t, other.Snapshot()), encoded(t, never.Snapshot())) {
						t.Fatalf("sealing %s, the state after entry %d differs", name, i)
					}
				}
			}
			for name, other := range others {
				if other.store.Reads < 100 {
					t.Errorf("sealing %s, only %d blocks were read", name, other.store.Reads)
				}
			}
		})
	}
}
