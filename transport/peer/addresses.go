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

// AddressBook bridges the time in which the addresses that Raft has on record are out of
// date. It only chooses what to dial: the handshake still checks who is there.
type AddressBook struct {
	mu         sync.Mutex
	callers    map[uint64]string
	redirects  map[uint64]string
	leftBehind []string
}

func newAddressBook() *AddressBook {
	return &AddressBook{callers: map[uint64]string{}, redirects: map[uint64]string{}}
}

// Callers returns the address that each node of this cluster last gave as its own.
func (b *AddressBook) Callers() map[uint64]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.callers)
}

// Redirect has a node dialed at an address, whichever is asked for, until that fails or it calls from another.
func (b *AddressBook) Redirect(node uint64, address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.redirects[node] = address
	b.inUse(address)
}

// LeaveBehind keeps addresses from being dialed, until a member turns out to be at one of them after all.
func (b *AddressBook) LeaveBehind(addresses []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.leftBehind = addresses
}

// IsLeftBehind reports whether an address is kept from being dialed.
func (b *AddressBook) IsLeftBehind(address string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Contains(b.leftBehind, address)
}

func (b *AddressBook) inUse(address string) {
	if slices.Contains(b.leftBehind, address) {
		b.leftBehind = nil
	}
}

func (b *AddressBook) calledFrom(node uint64, address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.callers) == maxCallers {
		clear(b.callers)
	}
	b.callers[node] = address
	if b.redirects[node] != address {
		delete(b.redirects, node)
	}
	b.inUse(address)
}

func (b *AddressBook) resolve(node uint64, address string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if redirected, ok := b.redirects[node]; ok {
		return redirected, nil
	}
	if slices.Contains(b.leftBehind, address) {
		return "", errLeftBehind
	}
	return address, nil
}

func (b *AddressBook) dialFailed(node uint64, address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.redirects[node] == address {
		delete(b.redirects, node)
	}
}
