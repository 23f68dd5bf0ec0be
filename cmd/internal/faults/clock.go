package faults

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"raftlist/cmd/internal/localcluster"
	"raftlist/node"
)

// SetClock steps a node's wall clock to the true time plus offset. That holds
// from the moment it returns, and across restarts.
func (c *Cluster) SetClock(node *localcluster.Node, offset time.Duration) error {
	if !c.options.Clocks {
		return errors.New("the cluster was started without Options.Clocks")
	}
	return renameio.WriteFile(clockPath(node.DataDir), []byte(offset.String()), 0o600)
}

func clockPath(dataDir string) string { return dataDir + ".clock" }

func clockArgs(n *localcluster.Node) []string {
	return append([]string{n.Name, n.DataDir, n.Addr, n.PeerListen, n.PeerAdvertise}, n.Peers...)
}

// serveWithClock takes what clockArgs made.
func serveWithClock(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return node.Run(ctx, node.Config{
		Name: args[0], DataDir: args[1], Listen: args[2], PeerListen: args[3], PeerAdvertise: args[4], Peers: args[5:],
		Version:   "faulty-clock",
		Logger:    slog.New(slog.NewTextHandler(os.Stderr, nil)),
		WallClock: func() time.Time { return readClock(clockPath(args[1])) },
	})
}

// readClock panics rather than let a run pass on a clock that was never stepped.
func readClock(path string) time.Time {
	text, readErr := os.ReadFile(path)
	offset, parseErr := time.ParseDuration(string(text))
	if err := errors.Join(readErr, parseErr); err != nil {
		panic(err)
	}
	return time.Now().Round(0).Add(offset)
}
