package fsm_test

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"regexp"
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

// handlePattern finds receipts, and the handles of delayed elements and dead letters.
var handlePattern = regexp.MustCompile(`0{16}-\d+|\d+(\.\d+){3}\.[0-9a-f]+`)

// backlogMaker makes lists, streams and dead-letter lists long, and works on their middle. The table's own commands do the rest.
type backlogMaker struct {
	*logMaker
	// handles are those of the latest reply that had any, and listed is the key that it was about.
	handles []string
	listed  string
}

func (b *backlogMaker) element() string {
	return b.oneOf("1", "1", "2", strings.Repeat("j", 300), strings.Repeat("k", 3000), strings.Repeat("l", 9000))
}

// line has $ for an element, # for an index, % for a stream's id and ! for a handle.
func (b *backlogMaker) line() string {
	list, stream := b.oneOf("a", "b"), b.oneOf("c", "d")
	switch b.IntN(10) {
	case 0:
		return b.oneOf("lpush ", "rpush ") + b.oneOf(list, list, list+":dead") + strings.Repeat(" $", 1+b.IntN(150))
	case 1:
		return strings.Repeat(";xadd "+stream+" * f $", 1+b.IntN(60))[1:]
	case 2, 3:
		return strings.ReplaceAll(b.oneOf("lset K # $", "lindex K #", "lrange K # -100", "linsert K after 2 $", "lrem K # $", "lpos K $ rank #", "ltrim K 9 -9",
			"lpop K 7", "lmovem K b left left count 40 bulk", "copy K b replace", "sort K by nosort limit 30 50 store b"), "K", list)
	case 4, 5:
		return strings.ReplaceAll(b.oneOf("copy K d replace", "xgroup create K g 0", "xreadgroup group g w count 30 streams K >", "xreadgroup group g w count 9 streams K 0",
			"xrevrange K + - count 50", "xrange K % + count 9", "xautoclaim K g v 0 0", "xdel K % % %", "xtrim K maxlen ~ 5 limit 20"), "K", stream)
	case 6:
		b.listed = list
		return strings.ReplaceAll(b.oneOf("q.take 1 K count 30 lease 40", "q.take 1 K count 30 lease 40", "q.dead K offset 3 count 20", "q.dead K", "q.delayed K"), "K", list)
	case 7:
		return strings.ReplaceAll(b.oneOf("q.retry K ! !", "q.discard K ! !", "q.nack K ! dead;q.nack K ! dead", "q.nack K !", "q.promote K !;q.cancel K !"), "K", b.listed)
	case 8:
		return strings.ReplaceAll(b.oneOf("q.retryall K 0", "q.discardall K 0", "q.info K", "q.info K", "q.scan 0", "q.push K $ delay 50", "q.pause K;lpop K;q.resume K", "q.purge K:dead",
			"q.policy set K max-deliveries 1 dead-letter a:dead", "q.policy set K max-deliveries 2 backoff 20 reclaim-after 90"), "K", list)
	}
	return b.oneOf(fsm.SetMaxDisk, fsm.SetMaxMemory) + b.oneOf(" 300000", " 0", " 0", " 0", " 0")
}

func (b *backlogMaker) commands() (commands []entry.Command) {
	for line := range strings.SplitSeq(b.line(), ";") {
		command := words(line)
		for i, arg := range command.Args {
			switch string(arg) {
			case "$":
				command.Args[i] = []byte(b.element())
			case "#":
				command.Args[i] = fmt.Append(nil, b.IntN(300)-150)
			case "%":
				command.Args[i] = fmt.Appendf(nil, "%d-%d", b.now.Wall-b.Int64N(50), b.IntN(30))
			case "!":
				command.Args[i] = []byte(b.oneOf(b.handles...))
			}
		}
		commands = append(commands, command)
	}
	return commands
}

// ops are plain commands, or a transaction or script that may then meet a limit of ours.
func (b *backlogMaker) ops() (ops []entry.Op) {
	commands := b.commands()
	if b.IntN(4) > 0 {
		for _, command := range commands {
			ops = append(ops, entry.Op{Commands: []entry.Command{command}})
		}
		return ops
	}
	if commands = append(append(commands, b.commands()...), b.commands()...); b.IntN(2) == 0 {
		commands = append(commands, pastStringLimit)
	}
	if b.IntN(2) == 0 {
		return []entry.Op{{Commands: []entry.Command{scriptOf(runArguments, commands)}}}
	}
	return []entry.Op{{Transaction: true, Commands: commands}}
}

func digestOf(t *testing.T, snapshot *fsm.Snapshot) uint64 {
	digest, err := snapshot.Encode(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

// expectAlike runs an op on a machine that never seals and on others, of which the last renders nothing.
func (b *backlogMaker) expectAlike(t *testing.T, op entry.Op, never *sealing, others []*sealing) {
	var want reply.Writer
	wantSteps := fsm.Weigh(never.Machine, op, &want)
	for i, other := range others {
		got := reply.Writer{Discard: i == len(others)-1}
		steps := fsm.Weigh(other.Machine, op, &got)
		if steps != wantSteps || got.Size() != want.Size() || !got.Discard && !bytes.Equal(got.Bytes(), want.Bytes()) || other.Stats() != never.Stats() {
			t.Fatalf("with store %d, %.300q has another reply or charge, or takes %d steps and not %d", i, spelled(op.Commands), steps, wantSteps)
		}
	}
	if bytes.HasPrefix(op.Commands[0].Args[0], []byte("q.")) {
		if found := handlePattern.FindAllString(strings.NewReplacer("j", "", "k", "", "l", "").Replace(string(want.Bytes())), -1); found != nil {
			b.handles = found
		}
	}
}

func TestStorageNeverChangesAResult(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			b, never := &backlogMaker{newLogMaker(seed), []string{"none"}, "a"}, newSealing(blocktest.Never())
			others := []*sealing{newSealing(blocktest.Always()), newSealing(blocktest.Lagging(seed))}
			held, heldDigest := others[1].Snapshot(), digestOf(t, never.Snapshot())
			for i := range 200 {
				data := b.entry()
				want := applyEncoded(t, never.Machine, data, true)
				for n, other := range others {
					if got := applyEncoded(t, other.Machine, data, true); !reflect.DeepEqual(got, want) {
						t.Fatalf("with store %d, entry %d has other replies", n, i)
					}
				}
				for range 3 {
					for _, op := range b.ops() {
						b.expectAlike(t, op, never, others)
					}
				}
				if i%10 != 9 {
					continue
				}
				if digestOf(t, held) != heldDigest {
					t.Fatalf("an entry before %d changed a snapshot", i)
				}
				others[b.IntN(2)].restart(t, b.IntN(4) > 0)
				held, heldDigest = others[1].Snapshot(), digestOf(t, never.Snapshot())
				if digestOf(t, others[0].Snapshot()) != heldDigest || digestOf(t, held) != heldDigest {
					t.Fatalf("the states after entry %d differ", i)
				}
			}
			for n, other := range others {
				if other.store.Reads < 100 {
					t.Errorf("with store %d, only %d blocks were read", n, other.store.Reads)
				}
			}
		})
	}
}
