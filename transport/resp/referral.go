package resp

import (
	"maps"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A Sentinel client connects as soon as it has been told where, so within referralLife.
	referralLife = 2 * time.Second
	// For referralReuse the master need not be told of the same client again.
	referralReuse = referralLife / 4
)

// referrals tells Sentinel clients from others. They send the master nothing that would show it, so the node
// that names the master to a client also names that client's host to the master.
//
// Most of them ask again only when their connection closes, which a node that is cut off therefore does.
type referrals struct {
	expected recent[netip.Addr]
	made     recent[referral]
	// inUse says that the cluster has had a Sentinel client.
	inUse, cutOff atomic.Bool
}

type referral struct {
	client netip.Addr
	master uint64
}

// Expect takes the connections that a host opens next for a Sentinel client's.
func (s *Server) Expect(client netip.Addr) {
	s.referrals.inUse.Store(true)
	s.referrals.expected.add(client, referralLife)
}

func (r *referrals) cover(socket net.Conn) bool { return r.expected.has(hostOf(socket)) }

// turnAway reports whether to hang up on any client that has just been told that its commands did not run.
// That finds the Sentinel clients whose address is not the same to all nodes, as behind some NATs.
func (r *referrals) turnAway() bool { return r.cutOff.Load() && r.inUse.Load() }

func hostOf(socket net.Conn) netip.Addr {
	address, _ := netip.ParseAddrPort(socket.RemoteAddr().String())
	if address.Addr() == netip.IPv6Loopback() { // The name localhost can mean either.
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return address.Addr().WithZone("")
}

// recent is a set whose members lapse.
type recent[T comparable] struct {
	mu      sync.Mutex
	until   map[T]time.Time
	pruneAt time.Time
}

func (r *recent[T]) add(member T, life time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.until == nil {
		r.until = map[T]time.Time{}
	}
	if now.After(r.pruneAt) {
		maps.DeleteFunc(r.until, func(_ T, until time.Time) bool { return now.After(until) })
		r.pruneAt = now.Add(life)
	}
	r.until[member] = now.Add(life)
}

func (r *recent[T]) has(member T) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Now().Before(r.until[member])
}
