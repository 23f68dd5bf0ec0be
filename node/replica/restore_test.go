package replica

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"
	"weak"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/store"
)

// checkedReader runs a check before each read.
type checkedReader struct {
	io.Reader
	check func()
}

func (r checkedReader) Read(p []byte) (int, error) {
	r.check()
	return r.Reader.Read(p)
}

func TestARestoreLetsGoOfTheOldStateFirstAndShowsNoneMeanwhile(t *testing.T) {
	r, box, _ := newTestReplica(t)
	r.machine.SetMembers(1, []uint64{r.config.Self})
	_, batch := submit(box, "RPUSH q a")
	r.Apply(&raft.Log{Index: 2, Term: 1, Data: entry.Encode(entry.Newest, entry.Time{}, nil, [][]byte{batch})})
	waiting, err := r.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	machine, frozen := weak.Make(r.machine), weak.Make(r.saving.state.Load())
	var saved bytes.Buffer
	if _, err := fsm.New().Snapshot().Encode(&saved); err != nil {
		t.Fatal(err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	err = r.Restore(io.NopCloser(checkedReader{&saved, func() {
		if machine.Value() != nil || frozen.Value() != nil {
			t.Error("the old state is still in memory")
		}
		if _, ok := r.LockWithin(ended); ok {
			t.Error("a read can go ahead without a state")
		}
		if shown := r.Summary(); shown.Index != 2 || shown.Stats.UsedBytes == 0 || !r.Restoring() {
			t.Errorf("the summary is %+v", shown)
		}
	}}))
	if err != nil {
		t.Fatal(err)
	}
	r.Lock().Unlock()
	if err := waiting.Persist(nil); !errors.Is(err, store.ErrOvertaken) {
		t.Errorf("the old state's snapshot: %v", err)
	}
}
