package faults

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-msgpack/v2/codec"
	"github.com/hashicorp/raft"
)

func TestASnapshotIsSeenAndHeldMidway(t *testing.T) {
	p := newPair(t)
	caller, callee := p.connect("raft")
	deliver := func(text string) {
		p.send(caller, text)
		p.expect(callee, text)
	}
	encoded := func(request raft.WithRPCHeader) string {
		var out []byte
		must(t, codec.NewEncoderBytes(&out, &codec.MsgpackHandle{}).Encode(request))
		return string(out)
	}
	release := p.HoldTransfers()
	deliver(encoded(&raft.AppendEntriesRequest{}))
	if seen := p.Transfers(); len(seen) != 0 {
		t.Fatalf("an append was taken for a snapshot: %v", seen)
	}
	request := encoded(&raft.InstallSnapshotRequest{})
	deliver(request)
	for part := range slices.Chunk([]byte(strings.Repeat("x", HeldAfterBytes-len(request))), chunkBytes) {
		deliver(string(part))
	}
	p.send(caller, "the rest")
	p.expectSilence(callee)
	release()
	p.expect(callee, "the rest")
	if seen := p.Transfers(); len(seen) != 1 || seen[0].From != p.a || seen[0].To != p.b {
		t.Errorf("saw %v", seen)
	}
}
