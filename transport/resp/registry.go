package resp

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"raftlist/transport/resp/budget"
	"raftlist/transport/resp/commands"
)

// registry has the connections that are being served.
type registry struct {
	max int

	mu   sync.Mutex
	byID map[uint64]*handle
}

func (r *registry) full() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.byID) >= r.max
}

func (r *registry) add(h *handle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[h.id] = h
}

func (r *registry) remove(h *handle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, h.id)
}

// find returns the connection with an id, or nil.
func (r *registry) find(id uint64) *handle {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id]
}

// open returns the connections that were not killed, in any order.
func (r *registry) open() []*handle {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.byID))
	r.mu.Unlock()
	return slices.DeleteFunc(all, (*handle).Killed)
}

func (r *registry) accounts() (accounts []*budget.Account) {
	for _, h := range r.open() {
		accounts = append(accounts, h.account)
	}
	return accounts
}

// All implements commands.Clients, as do the methods below.
func (r *registry) All() (clients []commands.Client) {
	open := r.open()
	slices.SortFunc(open, func(a, b *handle) int { return cmp.Compare(a.id, b.id) })
	for _, h := range open {
		clients = append(clients, h)
	}
	return clients
}

func (r *registry) Unblock(id uint64, withError bool) bool {
	why := byUnblock
	if withError {
		why = byUnblockError
	}
	h := r.find(id)
	return h != nil && h.wait.Load().stop(why)
}

func (r *registry) Count() (connected, blocked int) {
	open := r.open()
	for _, h := range open {
		if h.wait.Load() != nil {
			blocked++
		}
	}
	return len(open), blocked
}

func (r *registry) Max() int { return r.max }
