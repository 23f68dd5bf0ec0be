package replica

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/node/store"
)

func TestABatchThatTheNodeDidNotSendStopsItAndAnswersNobody(t *testing.T) {
	push := func(element string) entry.Ops {
		return entry.Ops{}.Append(entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte("RPUSH"), []byte("q"), []byte(element)}}}})
	}
	for name, forge := range map[string]func(*entry.Batch){
		"other commands":    func(b *entry.Batch) { b.Runs[0].Ops = push("forgotten") },
		"more commands":     func(b *entry.Batch) { b.Runs = append(b.Runs, entry.Run{Conn: 2, Ops: push("forgotten")}) },
		"no commands":       func(b *entry.Batch) { b.Runs = nil },
		"a later batch":     func(b *entry.Batch) { b.ID.Seq++ },
		"a forgotten start": func(b *entry.Batch) { b.ID.Boot-- },
		"a later start":     func(b *entry.Batch) { b.ID.Boot++ },
	} {
		t.Run(name, func(t *testing.T) {
			r, box, failures := newTestReplica(t)
			r.machine.SetMembers(1, []uint64{r.config.Self})
			client := box.Open(1)
			client.Submit(push("new"))
			batch, err := entry.DecodeBatch(box.Next())
			if err != nil {
				t.Fatal(err)
			}
			forge(&batch)
			r.Apply(&raft.Log{Index: 2, Term: 1, Data: entry.Encode(entry.Newest, entry.Time{}, nil, [][]byte{batch.Encode()})})
			select {
			case result := <-client.Results():
				t.Errorf("the client got %+v", result)
			default:
			}
			expectStoppedAtEntryOne(t, r, *failures)
			if !errors.Is((*failures)[0], store.ErrEarlierCopy) {
				t.Error((*failures)[0])
			}
		})
	}
}

func TestASnapshotWithABatchThatTheNodeDidNotSendStopsIt(t *testing.T) {
	r, box, failures := newTestReplica(t)
	box.Open(1).Submit(entry.Ops{}.Append(entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte("DEL"), []byte("q")}}}}))
	batch, err := entry.DecodeBatch(box.Next())
	if err != nil {
		t.Fatal(err)
	}
	batch.ID.Seq++
	leader, _, _ := newTestReplica(t)
	leader.machine.SetMembers(1, []uint64{r.config.Self, leader.config.Self})
	leader.Apply(&raft.Log{Index: 2, Term: 1, Data: entry.Encode(entry.Newest, entry.Time{}, nil, [][]byte{batch.Encode()})})
	var saved bytes.Buffer
	if _, err := leader.machine.Snapshot().Encode(&saved); err != nil {
		t.Fatal(err)
	}
	_ = r.Restore(io.NopCloser(&saved)) // The failure goes to the node.
	if len(*failures) != 1 || !errors.Is((*failures)[0], store.ErrEarlierCopy) {
		t.Errorf("the node's failures are %v", *failures)
	}
}
