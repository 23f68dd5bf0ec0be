package peer

import (
	"errors"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"raftlist/fsm/entry"
)

func TestNodesWithoutASecretAreCutOffWhenTheVersionRises(t *testing.T) {
	secret, err := ours()
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var joined atomic.Bool
	var version atomic.Uint32
	version.Store(uint32(entry.Oldest))
	guarded := Open(listener, Config{Node: 1, Address: listener.Addr().String(), Secret: secret, Grace: joined.Load,
		Logger: slog.New(slog.DiscardHandler), Version: func() entry.Version { return entry.Version(version.Load()) }})
	defer func() { must(t, guarded.Close()) }()
	guarded.SetCluster(7)
	bare, _ := securedPort(t, 7, 2, noSecret)
	both := func() (in, out *socket, inErr, outErr error) {
		in, inErr = bare.dial(t.Context(), kindRaft, 1, guarded.config.Address)
		out, outErr = guarded.dial(t.Context(), kindRaft, 2, bare.config.Address)
		return in, out, inErr, outErr
	}
	if _, _, inErr, outErr := both(); inErr == nil || outErr == nil {
		t.Errorf("before the node had a cluster, connections got %v and %v", inErr, outErr)
	}
	joined.Store(true)
	in, out, inErr, outErr := both()
	must(t, errors.Join(inErr, outErr))

	version.Store(uint32(entry.Newest))
	if _, _, inErr, outErr := both(); !errors.Is(inErr, errNoSecretHere) || !errors.Is(outErr, errNoSecretThere) {
		t.Errorf("new connections got %v and %v", inErr, outErr)
	}
	for _, s := range []*socket{in, out} {
		_ = s.SetReadDeadline(time.Now().Add(patience)) // fails if it is closed already
		if _, err := s.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("an old connection stays open: %v", err)
		}
	}
}
