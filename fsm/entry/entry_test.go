package entry_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"raftlist/fsm/entry"
)

func sampleBatch() entry.Batch {
	push := entry.Command{DB: 15, Args: [][]byte{[]byte("RPUSH"), []byte("q"), {}, {0, 0xff}}}
	ops := entry.Ops(nil).Append(entry.Op{RESP3: true, Commands: []entry.Command{push}})
	return entry.Batch{
		ID:       entry.BatchID{Node: 1 << 63, Boot: 2, Seq: 300},
		Profile:  &entry.Profile{Name: "a", Address: "localhost:6379", MemoryBytes: 1 << 34},
		Cancels:  []entry.Cancel{{Conn: 7}, {Conn: 8, Closed: true}},
		PutBacks: ops,
		Runs:     []entry.Run{{Conn: 9, Ops: ops.Append(entry.Op{Transaction: true, Watching: true, Commands: []entry.Command{push, push}})}},
	}
}

func sampleEntry() []byte {
	batch := sampleBatch()
	return entry.Encode(entry.Newest, entry.Time{Wall: 1_800_000_000_000, Cluster: 5}, []uint64{3}, [][]byte{batch.Encode()})
}

func TestEntriesRoundTrip(t *testing.T) {
	got, err := entry.Decode(sampleEntry())
	want := entry.Entry{Version: entry.Newest, Time: entry.Time{Wall: 1_800_000_000_000, Cluster: 5}, Absent: []uint64{3}, Batches: []entry.Batch{sampleBatch()}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestEveryShortenedEntryIsRefused(t *testing.T) {
	whole := sampleEntry()
	for n := range whole {
		if _, err := entry.Decode(whole[:n]); err == nil {
			t.Errorf("the first %d of %d bytes were accepted", n, len(whole))
		}
	}
}

func TestMalformedOpsAreRefused(t *testing.T) {
	for name, ops := range map[string]entry.Ops{
		"an unknown flag":     {8, 0, 1, 1, 'a'},
		"an unknown database": {0, entry.Databases, 1, 1, 'a'},
		"no arguments":        {0, 0, 0},
		"a short argument":    {0, 0, 1, 2, 'a'},
		"a short transaction": {2, 2, 0, 1, 1, 'a'},
	} {
		for _, batch := range []entry.Batch{{PutBacks: ops}, {Runs: []entry.Run{{Ops: ops}}}} {
			if _, err := entry.DecodeBatch(batch.Encode()); !errors.Is(err, entry.ErrMalformed) {
				t.Errorf("%s gave %v", name, err)
			}
		}
	}
}

func TestANewerVersionAsksForAnUpgrade(t *testing.T) {
	newer := sampleEntry()
	newer[0] = byte(entry.Newest + 1)
	if _, err := entry.Decode(newer); err == nil || !strings.Contains(err.Error(), "upgrade this node") {
		t.Fatalf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sampleEntry())
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := entry.Decode(data)
		if err != nil {
			return
		}
		for _, batch := range e.Batches {
			if again, err := entry.DecodeBatch(batch.Encode()); err != nil || !reflect.DeepEqual(again, batch) {
				t.Fatalf("%+v came back as %+v, %v", batch, again, err)
			}
		}
	})
}

func FuzzDecodeOutcome(f *testing.F) {
	sample := entry.Outcome{Runs: []entry.RunOutcome{{Done: 1, Replies: []byte("+OK\r\n"), Parked: true, TimeoutMillis: 5, Holds: true}},
		Served: []entry.Served{{Conn: 4, Reply: []byte(":1\r\n")}}}
	f.Add(sample.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if outcome, err := entry.DecodeOutcome(data); err == nil {
			if again, err := entry.DecodeOutcome(outcome.Encode()); err != nil || !reflect.DeepEqual(again, outcome) {
				t.Fatalf("%+v came back as %+v, %v", outcome, again, err)
			}
		}
	})
}
