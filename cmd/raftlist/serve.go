package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"raftlist/cmd/internal/commandline"
	"raftlist/node"
)

type serveCommand struct {
	Name          string                `placeholder:"NAME" help:"Name of this node in logs and INFO (default: its advertised peer address)."`
	Data          string                `placeholder:"DIR" default:"raftlist-data" help:"Folder for the log and snapshots (default: ${default})."`
	Listen        commandline.Address   `placeholder:"HOST:PORT" default:"127.0.0.1:6379" help:"Address for clients (default: ${default})."`
	PeerListen    commandline.Address   `placeholder:"HOST:PORT" default:"127.0.0.1:7379" help:"Address for other nodes (default: ${default})."`
	PeerAdvertise commandline.Address   `placeholder:"HOST:PORT" help:"Address at which other nodes reach this one, as written in --peers (default: --peer-listen)."`
	Peers         []commandline.Address `placeholder:"HOST:PORT" help:"Peer addresses of all nodes, this one included; the same on every node (default: a single node)."`
}

func (c *serveCommand) Validate() error {
	if c.Data == "" || c.Listen == "" || c.PeerListen == "" {
		return errors.New("--data, --listen and --peer-listen cannot be empty; leave one out to get its default")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error {
	return node.Run(ctx, node.Config{
		Name:          cmp.Or(c.Name, string(c.PeerAdvertise), string(c.PeerListen)),
		DataDir:       c.Data,
		Listen:        string(c.Listen),
		PeerListen:    string(c.PeerListen),
		PeerAdvertise: string(c.PeerAdvertise),
		Peers:         commandline.Strings(c.Peers),
		Version:       version(),
		Logger:        slog.New(slog.NewTextHandler(os.Stderr, nil)),
	})
}
