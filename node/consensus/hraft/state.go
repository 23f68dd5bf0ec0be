package hraft

import (
	"slices"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// raftState is what the wrappers read of the *raft.Raft that they serve.
type raftState interface {
	State() raft.RaftState
	CurrentTerm() uint64
	CommitIndex() uint64
	LeaderWithID() (raft.ServerAddress, raft.ServerID)
	GetConfiguration() raft.ConfigurationFuture
}

// state answers the wrappers' questions about their Raft. They have to exist first, and Raft's
// goroutines call them before NewRaft returns. Until attach, every answer is no.
type state struct {
	self     uint64
	attached atomic.Pointer[raftState]
}

func (s *state) attach(r raftState) { s.attached.Store(&r) }

func (s *state) raft() raftState {
	if r := s.attached.Load(); r != nil {
		return *r
	}
	return nil
}

// follows reports whether this node follows that leader in that term.
func (s *state) follows(id raft.ServerID, term uint64) bool {
	_, follows := s.addressOfLeader(id, term)
	return follows
}

func (s *state) addressOfLeader(id raft.ServerID, term uint64) (_ raft.ServerAddress, follows bool) {
	r := s.raft()
	if r == nil {
		return "", false
	}
	address, leader := r.LeaderWithID()
	return address, leader == id && r.State() == raft.Follower && r.CurrentTerm() == term
}

// replicatesTo reports whether this node leads in that term, with that member at that address.
func (s *state) replicatesTo(id raft.ServerID, address raft.ServerAddress, term uint64) bool {
	r := s.raft()
	return r != nil && r.State() == raft.Leader && r.CurrentTerm() == term &&
		slices.ContainsFunc(serversOf(r), func(s raft.Server) bool { return s.ID == id && s.Address == address })
}

// hasLeft reports whether a member is listed at another address than that.
func (s *state) hasLeft(id raft.ServerID, address raft.ServerAddress) bool {
	r := s.raft()
	return r != nil && slices.ContainsFunc(serversOf(r), func(s raft.Server) bool { return s.ID == id && s.Address != address })
}

// needsFollowers reports whether this node leads, and cannot commit alone.
func (s *state) needsFollowers() bool {
	r := s.raft()
	return r != nil && r.State() == raft.Leader && !isMajority(serversOf(r), []uint64{s.self})
}

func (s *state) isVoter(id raft.ServerID) bool {
	r := s.raft()
	return r != nil && slices.ContainsFunc(serversOf(r), func(s raft.Server) bool { return s.ID == id && s.Suffrage == raft.Voter })
}

func (s *state) commitIndex() uint64 {
	if r := s.raft(); r != nil {
		return r.CommitIndex()
	}
	return 0
}
