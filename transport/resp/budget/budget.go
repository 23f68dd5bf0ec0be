// Package budget bounds the memory that all client connections hold together, once for their commands
// and once for their unsent replies. It slows connections down first, and then evicts the clients that stall.
package budget

import (
	"sync"
	"sync/atomic"
)

// Budget is a node's memory for clients.
//
// A command's memory is claimed before it is read. A reply's size is known only once it exists. So past the limit,
// connections with unsent replies run nothing more; past twice the limit, only those whose last replies were small
// do; and past three times the limit, none. One reply can be larger than all that. While its
// client keeps reading, it counts only towards the first, or it could never be delivered.
type Budget struct {
	commands pool

	replyLimit int64
	unsent     atomic.Int64
	// exempt is the part of unsent that was that one reply's at the last review.
	exempt atomic.Int64
	// localReads are made in turn, so that each sees the replies of those before it.
	localReads sync.Mutex

	reviews schedule
}

// New returns a budget of so many bytes for commands, and as many for replies.
func New(bytes int) *Budget {
	return &Budget{commands: pool{limit: bytes}, replyLimit: int64(bytes), reviews: schedule{needed: make(chan struct{}, 1)}}
}

// Unsent is the total in which sockets count the replies that they have queued.
func (b *Budget) Unsent() *atomic.Int64 { return &b.unsent }

// Claimed is the memory that connections have claimed for commands.
func (b *Budget) Claimed() int {
	b.commands.mu.Lock()
	defer b.commands.mu.Unlock()
	return b.commands.used
}

func (b *Budget) crowded() bool     { return b.unsent.Load() > b.replyLimit }
func (b *Budget) overflowing() bool { return b.counted() > 2*b.replyLimit }
func (b *Budget) counted() int64    { return b.unsent.Load() - b.exempt.Load() }
