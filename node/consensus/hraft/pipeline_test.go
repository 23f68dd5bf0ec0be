package hraft

import (
	"errors"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

func (d duo) pipelined(wanted bool, vet func(fullTransport) fullTransport) (raft.AppendPipeline, error) {
	t := pipelinedTransport{d.leader, vet, d.leader, d.leader.out.openPipeline, func() bool { return wanted }, nil, d.leader.ctx}
	return t.AppendEntriesPipeline(ServerID(2), d.follower.LocalAddr())
}

func unvetted(t fullTransport) fullTransport { return t }

func (d duo) pipeline(t *testing.T, vet func(fullTransport) fullTransport) raft.AppendPipeline {
	p, err := d.pipelined(true, vet)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

// appendAt sends one entry, of a size, with a commit index far past it.
func appendAt(p raft.AppendPipeline, index uint64, size int) error {
	_, err := p.AppendEntries(&raft.AppendEntriesRequest{RPCHeader: raft.RPCHeader{ID: []byte(ServerID(1))}, Term: 5, PrevLogEntry: index - 1,
		LeaderCommitIndex: 1000, Entries: []*raft.Log{{Index: index, Term: 5, Data: make([]byte, size)}}}, new(raft.AppendEntriesResponse))
	return err
}

func expectAnswer(t *testing.T, p raft.AppendPipeline, index uint64, success bool) {
	t.Helper()
	if f := next(t, p.Consumer()); f.Request().Entries[0].Index != index || f.Response().Success != success {
		t.Fatalf("got %+v for entry %d, want %v for entry %d", f.Response(), f.Request().Entries[0].Index, success, index)
	}
}

func TestANearFollowerGetsOneAppendAtATime(t *testing.T) {
	if _, err := newDuo(t).pipelined(false, unvetted); !errors.Is(err, raft.ErrPipelineReplicationNotSupported) {
		t.Fatalf("got %v", err)
	}
}

func TestAppendsSetOutBeforeEarlierAnswersAndCommitOnlyWhatTheyMatch(t *testing.T) {
	d := newDuo(t)
	p := d.pipeline(t, unvetted)
	for index := range uint64(4) {
		must(t, appendAt(p, 10+index, 1))
	}
	for index := range uint64(4) {
		if got := d.accept(t); got.Entries[0].Index != 10+index || got.LeaderCommitIndex != 10+index {
			t.Fatalf("entry %d came with commit index %d, want %d for both", got.Entries[0].Index, got.LeaderCommitIndex, 10+index)
		}
		expectAnswer(t, p, 10+index, true)
	}
}

func TestAPipelinesAnswersPassTheWrappers(t *testing.T) {
	d := newDuo(t)
	p := d.pipeline(t, func(inner fullTransport) fullTransport {
		return movedTransport{inner, func(raft.ServerID, raft.ServerAddress) bool { return true }}
	})
	must(t, appendAt(p, 10, 1))
	d.accept(t)
	expectAnswer(t, p, 10, false)
}

// Raft stops taking answers at the first refusal. The library's own pipeline then blocks its sender for ever.
func TestARefusalFreesTheSenderWithoutAnError(t *testing.T) {
	d := newDuo(t)
	p, ended := d.pipeline(t, unvetted), make(chan error)
	go func() {
		var err error
		for index := uint64(10); err == nil && index < 10+10*pipelinedAppends; index++ {
			err = appendAt(p, index, 1)
		}
		ended <- err
	}()
	call := next(t, d.follower.Consumer())
	call.Respond(&raft.AppendEntriesResponse{}, nil)
	expectAnswer(t, p, 10, false)
	must(t, next(t, ended))
}

func TestAppendsAreMadeAgainInOrderAfterAnError(t *testing.T) {
	d := newDuo(t)
	p := d.pipeline(t, unvetted)
	must(t, appendAt(p, 10, 1))
	call := next(t, d.follower.Consumer())
	call.Respond(&raft.AppendEntriesResponse{Success: true}, errors.New("lost"))
	call = next(t, d.follower.Consumer())
	go func() {
		_ = appendAt(p, 11, 1)
		_ = appendAt(p, 12, restlessBytes)
		_ = appendAt(p, 13, 1)
	}()
	call.Respond(&raft.AppendEntriesResponse{Success: true}, nil)
	expectAnswer(t, p, 10, true)
	for index := uint64(11); index <= 13; index++ {
		if got := d.accept(t).Entries[0].Index; got != index {
			t.Fatalf("entry %d came in the place of %d", got, index)
		}
		expectAnswer(t, p, index, true)
	}
}

func TestAnAnswerAfterALongSilenceEndsThePipelineUnheard(t *testing.T) {
	t.Parallel()
	d := newDuo(t)
	p := d.pipeline(t, func(inner fullTransport) fullTransport {
		t.Error("the wrappers heard the answer")
		return inner
	})
	must(t, appendAt(p, 10, 1))
	time.Sleep(quietTime)
	d.accept(t)
	expectAnswer(t, p, 10, false)
}

func TestTheWindowFollowsTheNearestMajority(t *testing.T) {
	servers := []raft.Server{{ID: ServerID(1)}, {ID: ServerID(2)}, {ID: ServerID(3)}, {ID: ServerID(4), Suffrage: raft.Nonvoter}}
	const ms = time.Millisecond
	var d distance
	now := time.Now()
	expect := func(want int, when string, roundTrips ...time.Duration) {
		t.Helper()
		for i, took := range roundTrips {
			d.answered(ServerID(uint64(i+2)), took, now, servers, 1)
		}
		if got := d.entries(); got != want {
			t.Fatalf("%s the window is %d, want %d", when, got, want)
		}
	}
	expect(4, "with only a non-voter near", 2*ms, 30*ms, ms/10)
	expect(1, "with a voter near", ms/10)
	expect(1, "after slow heartbeats", 9*ms, 9*ms)
	now = now.Add(distancePeriod + ms)
	d.answered(ServerID(3), 30*ms, now, servers, 1)
	expect(1, "when the far voter is the first to answer in a period")
	now = now.Add(distancePeriod + ms)
	expect(MaxWindow, "once they have long been slow", 6*ms, 6*ms)
	for range 10 * syncWeight {
		d.synced(2 * ms)
	}
	expect(3, "with a slow disk", 6*ms)
	expect(2, "just short of two entries' time", 33*ms/10)
	expect(1, "well short of it", 2*ms)
}

func TestAFollowerSharesOnlyEntriesOfThePromisedTerm(t *testing.T) {
	i := &Instance{early: &earlyCommits{LogStore: raft.NewInmemStore(), changed: make(chan struct{}, 1)}}
	expect := func(want Stored) {
		t.Helper()
		if got, signalled := i.early.shared(), len(i.early.changed) > 0; got != want || signalled != (want != Stored{}) {
			t.Fatalf("shares %+v, signalled: %v; want %+v", got, signalled, want)
		} else if signalled {
			<-i.early.changed
		}
	}
	must(t, i.early.StoreLogs([]*raft.Log{{Term: 4, Index: 9}}))
	i.LeaderStored(1, Stored{5, 8})
	expect(Stored{})
	must(t, i.early.StoreLogs([]*raft.Log{{Term: 5, Index: 7}}))
	expect(Stored{5, 7})
	must(t, i.early.StoreLogs([]*raft.Log{{Term: 5, Index: 8}, {Term: 5, Index: 9}}))
	expect(Stored{5, 8})
}
