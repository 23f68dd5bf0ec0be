package sentinel

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"raftlist/transport/pause"
)

const (
	// A question for the master is held for masterPatience at most, and tried again after each masterPause.
	masterPatience = 2 * time.Second
	masterPause    = 10 * time.Millisecond
	// A Sentinel client connects as soon as it has been told where, so within noticeLife.
	noticeLife = 2 * time.Second
	// For noticeReuse the master need not be told of the same client again.
	noticeReuse = noticeLife / 4
)

// Service is a node's Sentinel. Its zero value knows no master.
//
// Most Sentinel clients ask again only when their connection closes, which a node that is cut off therefore does. They send
// the master nothing that tells them from others, so the node that names the master to a client also names that client's host to the master.
type Service struct {
	directory atomic.Pointer[Directory]
	// master is the last one that there was.
	master Endpoint

	expected recent[netip.Addr]
	sent     recent[notice]
	// inUse says that the cluster has had a Sentinel client.
	inUse atomic.Bool
}

// notice tells a master of a client.
type notice struct {
	client netip.Addr
	master uint64
}

// Update replaces the directory. If the master has a new address, it returns the message
// for the channel +switch-master. One goroutine calls it.
func (s *Service) Update(d Directory) (switched string) {
	old, now := s.master, cmp.Or(d.Master, s.master)
	s.master = now
	s.directory.Store(&d)
	if old.Host == now.Host && old.Port == now.Port {
		return ""
	}
	old = cmp.Or(old, now)
	return strings.Join([]string{MasterName, old.Host, old.Port, now.Host, now.Port}, " ")
}

// CutOff repeats what the directory says.
func (s *Service) CutOff() bool {
	d := s.directory.Load()
	return d != nil && d.CutOff
}

// Lookup returns nil for a name that is not the master's. Clients believe the first sentinel that names
// a master, so this sits out an election rather than guess, and gives the master time to hear of the client.
func (s *Service) Lookup(ctx context.Context, name string, client net.Addr) *Directory {
	if name != MasterName {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, masterPatience)
	defer cancel()
	for {
		d := s.directory.Load()
		if d == nil || ctx.Err() != nil || d.HasMaster() && s.notify(ctx, d, hostOf(client)) == nil || d.CutOff {
			return d
		}
		pause.For(ctx, masterPause)
	}
}

func (s *Service) notify(ctx context.Context, d *Directory, client netip.Addr) error {
	n := notice{client, d.Master.Node}
	if s.inUse.Store(true); s.sent.has(n) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, noticeReuse)
	defer cancel()
	err := d.NotifyMaster(ctx, client)
	if err == nil {
		s.sent.add(n, noticeReuse)
	}
	return err
}

// Expect takes the connections that a host opens next for a Sentinel client's.
func (s *Service) Expect(client netip.Addr) {
	s.inUse.Store(true)
	s.expected.add(client, noticeLife)
}

// Expects reports whether a new connection seems to be a Sentinel client's.
func (s *Service) Expects(client net.Addr) bool { return s.expected.has(hostOf(client)) }

// TurnsAway reports whether to hang up on any client that has just been told that its commands did not run.
// That finds the Sentinel clients whose address is not the same to all nodes, as behind some NATs.
func (s *Service) TurnsAway() bool { return s.CutOff() && s.inUse.Load() }

func hostOf(client net.Addr) netip.Addr {
	address, _ := netip.ParseAddrPort(client.String())
	if address.Addr() == netip.IPv6Loopback() { // The name localhost can mean either.
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return address.Addr().WithZone("")
}
