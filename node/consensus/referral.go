package consensus

import (
	"context"
	"net/netip"
	"sync/atomic"
)

// referrals passes on the word of other members that they have sent a client here.
type referrals struct {
	expect atomic.Pointer[func(client netip.Addr)]
}

func (r *referrals) hear(client netip.Addr) {
	if expect := r.expect.Load(); expect != nil {
		(*expect)(client)
	}
}

// OnClientAnnounced sets what is called when another member calls AnnounceClient. It must not wait.
func (m *Module) OnClientAnnounced(expect func(client netip.Addr)) { m.referrals.expect.Store(&expect) }

// AnnounceClient tells the member at a peer address that a client is being sent to it, and returns once that member knows.
func (m *Module) AnnounceClient(ctx context.Context, address string, client netip.Addr) error {
	_, err := call[status](ctx, m.Port, address, request{Referred: client})
	return err
}
