package faults

import (
	"bytes"
	"context"

	"raftlist/cmd/internal/localcluster"
)

const (
	// transferMark is a field that only Raft's request to install a snapshot has.
	// A caller sends nothing while it awaits an answer, so a request starts a chunk.
	transferMark      = "SnapshotVersion"
	transferHeadBytes = 1024
	// HeldAfterBytes is how much of a snapshot passes while transfers are held.
	HeldAfterBytes = 1 << 20
)

// Transfer is a snapshot that one node began to send to another.
type Transfer struct {
	From, To *localcluster.Node
	// Held says that HoldTransfers stopped it midway.
	Held bool
}

// Transfers returns all that have begun, oldest first.
func (n *Network) Transfers() (transfers []Transfer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, transfer := range n.transfers {
		transfers = append(transfers, *transfer)
	}
	return transfers
}

// HoldTransfers stops each snapshot after its first HeldAfterBytes, until release is called.
func (n *Network) HoldTransfers() (release func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.holding, release = context.WithCancel(n.ctx)
	return release
}

// transferWatch follows what the caller sends on one Raft connection.
type transferWatch struct {
	transfer *Transfer // nil once it has passed the point at which it could be held
	passed   int
}

// pass returns when the next bytes may be delivered.
func (w *transferWatch) pass(ctx context.Context, n *Network, d direction, data []byte) {
	if bytes.Contains(data[:min(len(data), transferHeadBytes)], []byte(transferMark)) {
		*w = transferWatch{transfer: &Transfer{From: d.from, To: d.to}}
		n.mu.Lock()
		n.transfers = append(n.transfers, w.transfer)
		n.mu.Unlock()
	}
	if w.passed += len(data); w.transfer == nil || w.passed <= HeldAfterBytes {
		return
	}
	n.mu.Lock()
	holding := n.holding
	held := holding != nil && holding.Err() == nil
	w.transfer.Held, w.transfer = held, nil
	n.mu.Unlock()
	if held {
		select {
		case <-holding.Done():
		case <-ctx.Done():
		}
	}
}
