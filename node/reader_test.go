package node

import (
	"testing"

	"raftlist/transport/peer"
)

// probed is a leader, and a link to it on which the test plays a follower. No other follower has one.
type probed struct {
	*wiredNode
	link *peer.Link
}

func linkToLeader(t *testing.T, nodes []*wiredNode) probed {
	view := nodes[0].raft.View()
	replaced := acceptedLink(nodes)
	link, err := nodes[1].raft.Port.DialLink(t.Context(), view.Leader, view.LeaderAddress)
	check(t, err)
	waitUntil(t, "the leader has the link", func() bool { return acceptedLink(nodes) != replaced && acceptedLink(nodes) != nil })
	return probed{nodes[0], link}
}

func acceptedLink(nodes []*wiredNode) *peer.Link {
	f := nodes[0].replica.followers
	f.mu.Lock()
	defer f.mu.Unlock()
	if to := f.links[nodes[1].replica.self]; to != nil {
		return to.link
	}
	return nil
}

func trioWithoutLinks(t *testing.T) []*wiredNode {
	nodes := wireTrio(t)
	for _, n := range nodes[1:] {
		n.stopRouting()
		waitUntil(t, "the link is gone", func() bool { return !nodes[0].replica.followers.linked(n.replica.self) })
	}
	return nodes
}

// probe has a new reader of the same term probe, gives answer its question, and reports whether the reader was satisfied.
func (p probed) probe(t *testing.T, answer func(question []byte)) bool {
	r := newReader(p.raft, p.replica, p.raft.View().Term)
	p.replica.followers.reader.Store(r)
	satisfied := make(chan bool, 1)
	go func() { satisfied <- r.probe(t.Context(), []uint64{p.replica.self}) }()
	kind, question, err := p.link.Receive()
	if check(t, err); kind != probeMessage {
		t.Fatalf("the leader sent message %d", kind)
	}
	answer(question)
	return <-satisfied
}

func TestAnAnswerToAnEarlierReadersProbeDoesNotCount(t *testing.T) {
	t.Parallel()
	leader := linkToLeader(t, trioWithoutLinks(t))
	var earlier []byte
	leader.probe(t, func(question []byte) { earlier = question })
	if leader.probe(t, func([]byte) { check(t, leader.link.Send(vouchMessage, earlier)) }) {
		t.Fatal("reads were answered on the word of a follower that spoke before they came")
	}
	waitUntil(t, "a fresh answer counts", func() bool {
		return leader.probe(t, func(question []byte) { check(t, leader.link.Send(vouchMessage, question)) })
	})
}

func TestAnAnswerOnAReplacedLinkDoesNotCount(t *testing.T) {
	t.Parallel()
	nodes := trioWithoutLinks(t)
	linkToLeader(t, nodes)
	replaced := acceptedLink(nodes)
	leader := linkToLeader(t, nodes)
	if leader.probe(t, func(question []byte) { leader.replica.followers.passVouch(replaced, question) }) {
		t.Fatal("reads were answered on the word of a link that was replaced")
	}
}
