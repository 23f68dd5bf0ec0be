// Package shard describes the cluster to cluster-mode clients: one shard, whose master has every slot.
package shard

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Source is what a node knows of the shard.
type Source interface {
	// Topology never waits.
	Topology() Topology
	// Refresh asks the members how they are. It waits only a moment for their answers.
	Refresh(ctx context.Context)
}

// Address is where clients reach a cluster port.
type Address struct {
	Host string
	Port uint16
}

// ParseAddress takes HOST:PORT. It refuses a host that would break a line of CLUSTER NODES.
func ParseAddress(text string) (address Address, ok bool) {
	host, digits, _ := net.SplitHostPort(text) // Both are empty after an error.
	port, err := strconv.ParseUint(digits, 10, 16)
	breaks := func(r rune) bool { return r == ' ' || r == ',' || r == '@' || !unicode.IsPrint(r) }
	if err != nil || port == 0 || host == "" || strings.ContainsFunc(host, breaks) {
		return Address{}, false
	}
	return Address{host, uint16(port)}, true
}

// String puts no brackets around an IPv6 address, as in Redis: clients split at the last colon.
func (a Address) String() string { return fmt.Sprintf("%s:%d", a.Host, a.Port) }

// Health is what became of the last question to a member.
type Health uint8

// The kinds of health.
const (
	// Serving members said that they can run commands.
	Serving Health = iota
	// Silent members did not answer. They may be serving beyond a partition.
	Silent
	// Down members have ended, or said that they cannot run commands.
	Down
)

// Member is a member of the cluster that has a cluster port.
type Member struct {
	Node uint64
	Address
	Health Health
	// Applied is the index of the last entry that it was known to have applied.
	Applied uint64
}

// Topology is the shard as one node sees it.
type Topology struct {
	Cluster, Term uint64
	// Members are in the same order on every node. Self is one of them.
	Members []Member
	Self    Member
	// Leader is 0 unless this node has a way to it.
	Leader uint64
	// CutOff says that this node has had no way to a majority for longer than an election takes.
	CutOff bool
}

// Master returns the member that has the slots. A node that is cut off offers none.
//
// The leader is the quickest, and all nodes agree on it. During an election a node names itself, since it holds
// commands until that is over, whereas clients give up within milliseconds on a master that is dead or missing.
func (t Topology) Master() (master Member, ok bool) {
	if t.CutOff {
		return Member{}, false
	}
	serving := slices.DeleteFunc(slices.Clone(t.Members), func(m Member) bool { return m.Health != Serving })
	if t.Leader == 0 || len(serving) == 0 {
		return t.Self, true
	}
	leader := slices.IndexFunc(serving, func(m Member) bool { return m.Node == t.Leader })
	return serving[max(leader, 0)], true
}

// Detour returns a member that may be with the majority, if this node is cut off.
// Successive turns give each such member, since some may be cut off too.
func (t Topology) Detour(turn uint64) (member Member, ok bool) {
	others := slices.DeleteFunc(slices.Clone(t.Members), func(m Member) bool { return m.Node == t.Self.Node || m.Health == Down })
	if !t.CutOff || len(others) == 0 {
		return Member{}, false
	}
	return others[turn%uint64(len(others))], true
}
