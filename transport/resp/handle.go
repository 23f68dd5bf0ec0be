package resp

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/transport/resp/budget"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/shard"
	"raftlist/transport/resp/socket"
)

// handle is the part of a connection that other goroutines use: those of other connections, of the budget and of the hub.
type handle struct {
	*socket.Conn
	id      uint64
	opened  time.Time
	account *budget.Account
	// viaSentinel says that the client seems to have come by way of Sentinel.
	viaSentinel bool
	// shard is nil unless the client came by the cluster port.
	shard    shard.Source
	logger   *slog.Logger
	counters *commands.Counters

	// wait is nil unless the connection waits in line.
	wait atomic.Pointer[wait]

	mu    sync.Mutex
	shown commands.Listing
}

func (h *handle) show(listing commands.Listing) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.shown = listing
}

// Listing completes what the connection last showed.
func (h *handle) Listing() commands.Listing {
	h.mu.Lock()
	l := h.shown
	h.mu.Unlock()
	l.ID, l.Opened, l.Remote, l.Local = h.id, h.opened, h.RemoteAddr(), h.LocalAddr()
	l.Blocked, l.Unsent = h.wait.Load() != nil, h.Unsent()
	return l
}

// Evict disconnects a client that holds too much memory.
func (h *handle) Evict(reason string, details ...slog.Attr) {
	h.counters.EvictedClients.Add(1)
	h.logger.LogAttrs(context.Background(), slog.LevelWarn, reason, slices.Insert(details, 0, slog.Any("client", h.RemoteAddr()))...)
	h.Kill()
}

// AwaitRoom implements hub.Client.
func (h *handle) AwaitRoom(bytes int) error {
	err := h.AwaitUnsentBelow(bytes)
	if err == nil {
		h.account.AwaitRoomForMessages()
	}
	return err
}
