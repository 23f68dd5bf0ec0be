package budget

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"

	"raftlist/transport/resp/session"
)

// freeBytes of buffers need no claim, and claims are multiples of it.
const freeBytes = 64 << 10

// Client is the far end of an account.
type Client interface {
	io.Reader
	// Life ends when the connection is to wait no longer.
	Life() context.Context
	// Unsent is the memory of the queued replies, and Drained how much has ever left that queue.
	Unsent() int
	Drained() int64
	AwaitUnsentBelow(bytes int) error
	Evict(reason string, details ...slog.Attr)
}

// Account is one connection's use of the budget. Unless a method says otherwise, one goroutine at a time calls it.
type Account struct {
	budget *Budget
	client Client
	claim  claim
	// light says that the last replies from the cluster were small.
	light bool

	// Reviews read these.
	pinned, received, maxUnsent atomic.Int64
	// Reviews own these: how far the client had come when it last kept pace, and how many reviews ago that was.
	moved  int64
	misses int
}

// Open starts an account. It needs no closing beyond Lower(0).
func (b *Budget) Open(client Client) *Account { return &Account{budget: b, client: client} }

// LimitUnsent sets how many bytes of its own unsent replies hold the connection up.
func (a *Account) LimitUnsent(bytes int) { a.maxUnsent.Store(int64(bytes)) }

// claimFor is how much of the pool a connection needs in order to hold so many bytes.
func claimFor(bytes int) int { return (max(bytes, 1) - 1) / freeBytes * freeBytes }

// TryRaise allows the connection so many bytes of buffers, if that needs no wait. With small buffers it takes no lock.
func (a *Account) TryRaise(bytes int) bool {
	wanted := claimFor(bytes)
	return wanted <= a.claim.bytes || a.budget.commands.try(&a.claim, wanted)
}

// Raise is TryRaise with a wait. It reports false if the connection is to end instead.
func (a *Account) Raise(bytes int) bool {
	if a.TryRaise(bytes) {
		return true
	}
	a.budget.reviews.wake()
	return a.budget.commands.await(&a.claim, claimFor(bytes), a.client.Life().Done())
}

// Lower gives back what so many bytes of buffers do not need.
func (a *Account) Lower(bytes int) { a.budget.commands.lower(&a.claim, claimFor(bytes)) }

// HasClaim reports whether the connection holds any of the memory for commands.
func (a *Account) HasClaim() bool { return a.claim.bytes > 0 }

// Contended reports whether it holds some while that memory is short.
func (a *Account) Contended() bool { return a.HasClaim() && a.budget.commands.contended.Load() }

// Pin notes that until Unpin only the client can free the claim, and so may be evicted for stalling.
func (a *Account) Pin() { a.pinned.Store(int64(a.claim.bytes)) }

// Unpin ends Pin.
func (a *Account) Unpin() { a.pinned.Store(0) }

// Pinned is the claim that waits for the client. Any goroutine may ask.
func (a *Account) Pinned() int64 { return a.pinned.Load() }

// Read reads from the client, and notes its pace while it holds a claim.
func (a *Account) Read(p []byte) (int, error) {
	if !a.HasClaim() {
		return a.client.Read(p)
	}
	if a.claim.overdrawing.Load() {
		// Reading far into the next command would keep the overdraft from passing on.
		p = p[:min(len(p), freeBytes/4)]
	}
	n, err := a.client.Read(p)
	a.received.Add(int64(n))
	return n, err
}

// Note takes account of the size of a result's replies.
func (a *Account) Note(result session.Result) { a.light = result.Light(a.light) }

// Barred reports whether the connection must wait even if it has no unsent replies.
func (a *Account) Barred() bool {
	b := a.budget
	return b.overflowing() && (!a.light || b.counted() > 3*b.replyLimit)
}

func (a *Account) mustYield() bool {
	return a.budget.crowded() && (a.Barred() || a.client.Unsent() > 0)
}

// AwaitRoom holds the connection back while its own client, or all of them together, are far behind
// with their replies. Before such a wait it calls shrink. An error is the socket's.
func (a *Account) AwaitRoom(shrink func()) error {
	maxUnsent := int(a.maxUnsent.Load())
	if a.mustYield() || a.client.Unsent() >= maxUnsent {
		shrink()
		a.Pin()
		defer a.Unpin()
	}
	for a.mustYield() && a.client.Life().Err() == nil {
		a.budget.AwaitReview(a.client.Life())
	}
	return a.client.AwaitUnsentBelow(maxUnsent)
}

// AwaitRoomForMessages holds a subscriber's messages back during an overflow. Any goroutine may call it.
func (a *Account) AwaitRoomForMessages() {
	for a.budget.overflowing() && a.client.Life().Err() == nil {
		a.budget.AwaitReview(a.client.Life())
	}
}

// ReadInTurn counts the replies to a local read from the moment they exist until they are delivered.
// If the connection is Barred when its turn comes, nothing is called.
func (a *Account) ReadInTurn(read func() session.Result, deliver func(session.Result)) {
	b := a.budget
	b.localReads.Lock()
	if a.Barred() && a.client.Life().Err() == nil {
		b.localReads.Unlock()
		return
	}
	result := read()
	size := int64(result.Size())
	b.unsent.Add(size)
	b.localReads.Unlock()
	deliver(result)
	b.unsent.Add(-size)
}
