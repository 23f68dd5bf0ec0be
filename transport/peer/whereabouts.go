package peer

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

// maxCallers is far more than any cluster has members.
const maxCallers = 256

var errLeftBehind = errors.New("not dialed, since the whole cluster has moved away from there")

// whereabouts bridges the time in which the addresses that Raft has on record are out of
// date. It only chooses what to dial: the handshake still checks who is there.
type whereabouts struct {
	mu         sync.Mutex
	callers    map[uint64]string
	redirects  map[uint64]string
	leftBehind []string
}

func newWhereabouts() *whereabouts {
	return &whereabouts{callers: map[uint64]string{}, redirects: map[uint64]string{}}
}

// Callers returns the address that each node of this cluster last gave as its own.
func (p *Port) Callers() map[uint64]string {
	w := p.whereabouts
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.callers)
}

// Redirect has a node dialed at an address, whichever is asked for, until that fails or it calls from another.
func (p *Port) Redirect(node uint64, address string) {
	w := p.whereabouts
	w.mu.Lock()
	defer w.mu.Unlock()
	w.redirects[node] = address
	w.inUse(address)
}

// LeaveBehind keeps addresses from being dialed, until a member turns out to be at one of them after all.
func (p *Port) LeaveBehind(addresses []string) {
	w := p.whereabouts
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leftBehind = addresses
}

// IsLeftBehind reports whether an address is kept from being dialed.
func (p *Port) IsLeftBehind(address string) bool {
	w := p.whereabouts
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Contains(w.leftBehind, address)
}

func (w *whereabouts) inUse(address string) {
	if slices.Contains(w.leftBehind, address) {
		w.leftBehind = nil
	}
}

func (w *whereabouts) calledFrom(node uint64, address string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.callers) == maxCallers {
		clear(w.callers)
	}
	w.callers[node] = address
	if w.redirects[node] != address {
		delete(w.redirects, node)
	}
	w.inUse(address)
}

func (w *whereabouts) resolve(node uint64, address string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if redirected, ok := w.redirects[node]; ok {
		return redirected, nil
	}
	if slices.Contains(w.leftBehind, address) {
		return "", errLeftBehind
	}
	return address, nil
}

func (w *whereabouts) missed(node uint64, address string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.redirects[node] == address {
		delete(w.redirects, node)
	}
}
