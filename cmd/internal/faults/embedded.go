package faults

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/signal"
	"strconv"
	"strings"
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

func (o Options) embeddedArgs(n *localcluster.Node) []string {
	return append([]string{strconv.FormatBool(o.Clocks), strconv.FormatBool(o.Sealing),
		n.Name, n.DataDir, n.Addr, n.PeerListen, n.PeerAdvertise}, n.Peers...)
}

// serveEmbedded takes what embeddedArgs made.
func serveEmbedded(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	config := node.Config{
		Name: args[2], DataDir: args[3], Listen: args[4], PeerListen: args[5], PeerAdvertise: args[6], Peers: args[7:],
		Version: "embedded",
		Logger:  slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	if args[0] == "true" {
		config.WallClock = func() time.Time { return readClock(clockPath(config.DataDir)) }
	}
	if args[1] == "true" {
		number, err := strconv.Atoi(strings.TrimPrefix(config.Name, "node"))
		if err != nil {
			return err
		}
		config.BlockBytes = eagerPolicy(number)
	}
	return node.Run(ctx, config)
}

// eagerPolicy seals what a server would leave in memory, in a way that depends on the node's number. So
// nodes differ in which parts of a value are in blocks, and any effect of that on a result shows.
func eagerPolicy(number int) func(valueBytes, backlogBytes int64) int {
	const shortBytes, largestBlockBytes = 4 << 10, 64 << 10
	return func(valueBytes, _ int64) int {
		// Long values get larger blocks, since each costs a write, which is slow under the disk faults.
		least := int(min(max(valueBytes/24, 1), largestBlockBytes))
		switch short := valueBytes < shortBytes; {
		case number%3 == 1:
			return least
		case number%3 == 2 && (!short || rand.IntN(2) == 0):
			return min(least<<rand.IntN(3), largestBlockBytes)
		case short:
			return 0
		default:
			return max(least, shortBytes/4)
		}
	}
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
