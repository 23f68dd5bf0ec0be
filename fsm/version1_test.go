package fsm

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"strings"
	"testing"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// resultsOf sums up all that a log gives: a line for each hundred entries, with their replies, steps and state.
func resultsOf(t *testing.T, log *codec.Reader) string {
	// Apply does not tell the steps of each op, so a second machine runs them one by one.
	applied, counted := New(), New()
	applied.SetMembers(0, []uint64{1, 2, 3})
	counted.SetMembers(0, []uint64{1, 2, 3})
	var results strings.Builder
	replies, steps := fnv.New64a(), 0
	for range log.Each {
		e, err := entry.Decode(bytes.Clone(log.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		for _, outcome := range applied.Apply(applied.Index()+1, e, func(entry.BatchID) bool { return true }) {
			for _, run := range outcome.Runs {
				_, _ = fmt.Fprintf(replies, "%v %v %v %v", run.Done, run.Replies, run.Parked, run.Holds)
			}
			for _, served := range outcome.Served {
				_, _ = fmt.Fprintf(replies, "%v %v", served.Conn, served.Reply)
			}
		}
		batches := e.Batches
		e.Batches = nil
		counted.Apply(applied.Index(), e, nil)
		for _, batch := range batches {
			for _, run := range batch.Runs {
				for ops := run.Ops; len(ops) > 0; {
					var op entry.Op
					op, ops = new(entry.OpReader).Next(ops)
					_, taken := counted.runOp(command.Client{Node: batch.ID.Node, Conn: run.Conn}, op, &reply.Writer{Discard: true})
					steps += taken
				}
			}
		}
		if applied.Index()%100 == 0 {
			digest, err := applied.Snapshot().Encode(io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&results, "index %d replies %016x steps %d bytes %d digest %016x\n", applied.Index(), replies.Sum64(), steps, applied.UsedBytes(), digest)
		}
	}
	return results.String()
}

// The first release made both files, from random commands, transactions and scripts, some of which meet its limits. They never change.
func TestVersion1KeepsItsRepliesStepsAndState(t *testing.T) {
	compressed, err := os.ReadFile("testdata/version1/log.gz")
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("testdata/version1/results")
	if err != nil {
		t.Fatal(err)
	}
	log, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		t.Fatal(err)
	}
	if got := resultsOf(t, codec.NewReader(log)); got != string(want) {
		t.Fatalf("got\n%swant\n%s", got, want)
	}
}
