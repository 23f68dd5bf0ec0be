package fsm_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// logMaker makes random entries from three nodes. Commands follow the table's
// Syntax, so a new command is covered as soon as it has a row.
type logMaker struct {
	*rand.Rand
	rows []*command.Row
	now  entry.Time
	last [3]entry.BatchID
}

func newLogMaker(seed uint64) *logMaker {
	l := &logMaker{Rand: rand.New(rand.NewPCG(seed, 1)), now: entry.Time{Wall: 1000}}
	for _, row := range fsm.Commands().All() {
		// Lists and waiting are the heart of the state, and flushes would keep it small.
		weight := 3
		if row.Group == "list" || row.Group == "queue" {
			weight = 12
		} else if strings.HasPrefix(row.Name, "flush") {
			weight = 1
		}
		for _, each := range append([]*command.Row{row}, row.Subcommands...) {
			if each.Replicated() {
				l.rows = append(l.rows, slices.Repeat([]*command.Row{each}, weight)...)
			}
		}
	}
	for i := range l.last {
		l.last[i] = entry.BatchID{Node: uint64(i + 1), Boot: 1}
	}
	return l
}

func (l *logMaker) oneOf(choices ...string) string { return choices[l.IntN(len(choices))] }

func (l *logMaker) value(name string) string {
	switch {
	case l.IntN(40) == 0:
		return l.oneOf("", "-9223372036854775808", "9223372036854775807", "nan", "*", "LEFT")
	case name == "receipt":
		return fmt.Sprintf("%016x-%d", 0, 1+l.IntN(20))
	case name == "handle":
		return fmt.Sprintf(l.oneOf("%016x-%d", "%016x-%d", "%d.0.%d.1000.0"), 0, (1+l.IntN(20))<<(22*l.IntN(2)))
	case name == "field":
		return l.oneOf("lease", "max-deliveries", "dead-letter", "dedup-window", "max-length", "archive-length", "reclaim-after", "backoff", "backoff-max", "paused")
	case name == "numkeys":
		return l.oneOf("1", "1", "2")
	case strings.HasSuffix(name, "key") || name == "source" || name == "destination" || name == "pattern":
		return l.oneOf("a", "b", "c", "d")
	}
	return l.oneOf("0", "1", "1", "2", "3", "-1", "40")
}

// arguments consumes tokens up to the bracket that closes their group, and returns one of its alternatives.
func (l *logMaker) arguments(tokens *[]string) []string {
	alternatives := [][]string{nil}
	for len(*tokens) > 0 {
		token, current := (*tokens)[0], &alternatives[len(alternatives)-1]
		*tokens = (*tokens)[1:]
		switch {
		case token == "]" || token == ">":
			return alternatives[l.IntN(len(alternatives))]
		case token == "|":
			alternatives = append(alternatives, nil)
		case token == "[" || token == "<":
			if inner := l.arguments(tokens); token == "<" || l.IntN(2) == 0 {
				*current = append(*current, inner...)
			}
		case token == "...":
		case token == strings.ToUpper(token):
			*current = append(*current, token)
		default:
			*current = append(*current, l.value(token))
		}
	}
	return alternatives[l.IntN(len(alternatives))]
}

var spaceBrackets = strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ", "|", " | ")

func (l *logMaker) command() entry.Command {
	row := l.rows[l.IntN(len(l.rows))]
	command := entry.Command{DB: l.IntN(10) / 9, Args: bytes.Split([]byte(row.Name), []byte("|"))}
	tokens := strings.Fields(spaceBrackets.Replace(row.Syntax))
	for _, arg := range l.arguments(&tokens) {
		command.Args = append(command.Args, []byte(arg))
	}
	return command
}

func (l *logMaker) ops() (ops entry.Ops) {
	for range 1 + l.IntN(3) {
		op := entry.Op{RESP3: l.IntN(2) == 0, Watching: l.IntN(4) == 0, Commands: []entry.Command{l.command()}}
		if op.Transaction = l.IntN(8) == 0; op.Transaction {
			op.Commands = append(op.Commands, l.command(), l.command())
		}
		ops = ops.Append(op)
	}
	return ops
}

func (l *logMaker) batch(id *entry.BatchID) []byte {
	if l.IntN(60) == 0 {
		id.Boot, id.Seq = id.Boot+1, 0
	}
	id.Seq += uint64(min(l.IntN(10), 1)) // Now and then a duplicate.
	batch := entry.Batch{ID: *id}
	if l.IntN(4) == 0 {
		batch.Cancels = []entry.Cancel{{Conn: l.Uint64N(6), Closed: l.IntN(2) == 0}}
	}
	for range l.IntN(3) {
		batch.Runs = append(batch.Runs, entry.Run{Conn: l.Uint64N(6), Ops: l.ops()})
	}
	return batch.Encode()
}

func (l *logMaker) entry() []byte {
	l.now.Wall += l.Int64N(30) - 5
	l.now.Cluster += l.Int64N(10)
	var absent []uint64
	var batches [][]byte
	for _, i := range l.Perm(3) {
		if roll := l.IntN(20); roll < 10 {
			batches = append(batches, l.batch(&l.last[i]))
		} else if roll == 19 {
			absent = append(absent, l.last[i].Node)
		}
	}
	return entry.Encode(entry.Newest, l.now, absent, batches)
}

func threeMembers() *fsm.Machine {
	m := fsm.New()
	m.SetMembers(0, []uint64{1, 2, 3})
	return m
}

func encoded(t testing.TB, snapshot *fsm.Snapshot) []byte {
	var out bytes.Buffer
	if _, err := snapshot.Encode(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func applyEncoded(t testing.TB, m *fsm.Machine, data []byte, render bool) []entry.Outcome {
	e, err := entry.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return m.Apply(m.Index()+1, e, func(entry.BatchID) bool { return render })
}

func TestTheSameLogGivesTheSameState(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { replay(t, newLogMaker(seed)) })
	}
}

// replay applies one log to a plain machine, to one that renders nothing and
// serves local reads, and to one that is often replaced by its own snapshot.
func replay(t *testing.T, l *logMaker) {
	plain, silent, restored := threeMembers(), threeMembers(), threeMembers()
	held, heldBytes := silent.Snapshot(), encoded(t, plain.Snapshot())
	for range 400 {
		data := l.entry()
		want := applyEncoded(t, plain, data, true)
		if got := applyEncoded(t, restored, data, true); !reflect.DeepEqual(got, want) {
			t.Fatalf("after a restore the outcomes are\n%+v\nnot\n%+v", got, want)
		}
		applyEncoded(t, silent, data, false)
		silent.ReadLocally(l.ops(), entry.Time{Wall: l.now.Wall + 1000, Cluster: l.now.Cluster + 1000}, &reply.Writer{})
		if l.IntN(5) > 0 {
			continue
		}
		if !bytes.Equal(encoded(t, held), heldBytes) {
			t.Fatal("later entries changed a snapshot")
		}
		held, heldBytes = silent.Snapshot(), encoded(t, restored.Snapshot())
		var err error
		if restored, err = fsm.Restore(bytes.NewReader(heldBytes), nil, nil); err != nil {
			t.Fatal(err)
		}
		if restored.Stats() != plain.Stats() || restored.NextTimers() != plain.NextTimers() || !slices.Equal(restored.Awaited(), plain.Awaited()) {
			t.Fatalf("derived state differs after a restore: %+v, not %+v", restored.Stats(), plain.Stats())
		}
	}
	for _, other := range []*fsm.Machine{silent, restored} {
		if !bytes.Equal(encoded(t, other.Snapshot()), encoded(t, plain.Snapshot())) {
			t.Fatal("the states differ")
		}
	}
}

func sampleState(t testing.TB, seed uint64) *fsm.Machine {
	m, l := threeMembers(), newLogMaker(seed)
	for range 100 {
		applyEncoded(t, m, l.entry(), false)
	}
	return m
}

func TestDamagedSnapshotsAreRefused(t *testing.T) {
	whole := encoded(t, sampleState(t, 1).Snapshot())
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		if _, err := fsm.Restore(bytes.NewReader(flipped), nil, nil); err == nil {
			t.Errorf("a flipped bit in byte %d went unnoticed", i)
		}
		if _, err := fsm.Restore(bytes.NewReader(whole[:i]), nil, nil); !errors.Is(err, codec.ErrDamaged) {
			t.Errorf("the first %d bytes gave %v", i, err)
		}
	}
}

func TestANewerSnapshotAsksForAnUpgrade(t *testing.T) {
	newer := encoded(t, fsm.New().Snapshot())
	newer[1+len("raftlist snapshot")] = byte(entry.Newest + 1)
	if _, err := fsm.Restore(bytes.NewReader(newer), nil, nil); err == nil || !strings.Contains(err.Error(), "upgrade this node") {
		t.Fatalf("got %v", err)
	}
}

// FuzzRestore gives each input a right checksum, so that the machine must also survive what it accepts.
func FuzzRestore(f *testing.F) {
	for seed := range uint64(4) {
		whole := encoded(f, sampleState(f, seed).Snapshot())
		f.Add(whole[:len(whole)-8])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var stream bytes.Buffer
		w := codec.NewWriter(&stream)
		w.Raw(body)
		if _, err := w.Finish(); err != nil {
			t.Fatal(err)
		}
		m, err := fsm.Restore(&stream, nil, nil)
		if err != nil {
			return
		}
		applyEncoded(t, m, newLogMaker(0).entry(), true)
		if _, err := fsm.Restore(bytes.NewReader(encoded(t, m.Snapshot())), nil, nil); err != nil {
			t.Fatalf("the machine cannot read its own snapshot: %v", err)
		}
	})
}

// FuzzApply checks that no entry panics, since a panic would recur on every node at every start.
func FuzzApply(f *testing.F) {
	state, l := encoded(f, sampleState(f, 1).Snapshot()), newLogMaker(2)
	for i := range l.last {
		l.last[i].Boot = 100
	}
	for range 100 {
		f.Add(l.entry())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := entry.Decode(data); err != nil {
			return
		}
		m, err := fsm.Restore(bytes.NewReader(state), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, outcome := range applyEncoded(t, m, data, true) {
			for _, run := range outcome.Runs {
				if got := countReplies(run.Replies); got != run.Done {
					t.Fatalf("%d replies to %d ops: %q", got, run.Done, run.Replies)
				}
			}
		}
		if _, err := m.Snapshot().Encode(io.Discard); err != nil {
			t.Fatal(err)
		}
	})
}

func countReplies(replies []byte) (n int) {
	for ; len(replies) > 0; n++ {
		_, replies = reply.Cut(replies)
	}
	return n
}
