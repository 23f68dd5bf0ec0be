package replica

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
	"raftlist/node/write/outbox"
)

// listener plays the followers and subscribers, and reports each effect that reaches them.
type listener struct{ hear func(effect string) }

func (l *listener) Linked(uint64) bool     { return l.hear != nil }
func (l *listener) Answer(*entry.Outcome)  { l.hear("answer") }
func (l *listener) Hint(entry.BatchID)     { l.hear("hint") }
func (l *listener) Deliver([]pubsub.Event) { l.hear("deliver") }
func (l *listener) DisconnectSubscribers() { l.hear("disconnect") }

func submit(box *outbox.Outbox, line string) (*outbox.Session, []byte) {
	session := box.Open(1)
	session.Submit(entry.Ops{}.Append(entry.Op{Commands: []entry.Command{{Args: bytes.Fields([]byte(line))}}}))
	return session, box.Next()
}

func TestEffectsFindTheStateChangedAndUnlocked(t *testing.T) {
	r, box, _ := newTestReplica(t)
	const other = 7
	r.machine.SetMembers(1, []uint64{r.config.Self, other})
	var heard []string
	index := uint64(1)
	r.config.Followers.(*listener).hear = func(effect string) {
		heard = append(heard, effect)
		if r.Work().locked != 0 {
			t.Errorf("%s holds up reads", effect)
		}
		if shown := r.Summary().Index; shown != index {
			t.Errorf("%s of entry %d comes while the summary is at %d", effect, index, shown)
		}
		if work := r.Work(); effect != "disconnect" && !work.Continues(work) {
			t.Errorf("a slow %s would not count as work", effect)
		}
	}
	apply := func(batch []byte) {
		index++
		r.Apply(&raft.Log{Index: index, Term: 1, Data: entry.Encode(entry.Newest, entry.Time{}, nil, [][]byte{batch})})
	}
	_, wait := submit(outbox.New(other, 1, entry.Profile{}), "BLPOP q 0")
	apply(wait)
	for _, line := range []string{pubsub.AddChannels + " news", "RPUSH q a"} {
		_, batch := submit(box, line)
		apply(batch)
	}
	var saved bytes.Buffer
	if _, err := r.machine.Snapshot().Encode(&saved); err != nil {
		t.Fatal(err)
	}
	if err := r.Restore(io.NopCloser(&saved)); err != nil {
		t.Fatal(err)
	}
	if want := []string{"answer", "deliver", "hint", "disconnect", "hint"}; !slices.Equal(heard, want) {
		t.Errorf("the effects were %v, want %v", heard, want)
	}
}
