package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"raftlist/cmd/internal/commandline"
	"raftlist/node"
	"raftlist/node/refusal"
	"raftlist/node/store"
	"raftlist/transport/web"
)

type serveCommand struct {
	Name             string                `placeholder:"NAME" help:"Name of this node in logs and INFO (default: its advertised peer address)."`
	Data             string                `placeholder:"DIR" default:"raftlist-data" help:"Folder for the log and snapshots (default: ${default})."`
	LogStore         store.LogStore        `placeholder:"wal|bolt" help:"How a new --data folder keeps its log (default: what the folder has, or wal)."`
	Listen           commandline.Address   `placeholder:"HOST:PORT" default:"127.0.0.1:6379" help:"Address for clients (default: ${default})."`
	Advertise        commandline.Address   `placeholder:"HOST:PORT" help:"Address at which clients reach this node, as told to Sentinel clients (default: --listen, with the host of --peer-advertise in place of a wildcard)."`
	ClusterListen    optionalAddress       `placeholder:"HOST:PORT" default:"off" help:"Address for cluster-mode clients, or off (default: ${default})."`
	ClusterAdvertise commandline.Address   `placeholder:"HOST:PORT" help:"Address at which cluster-mode clients reach this node (default: --cluster-listen, with the host of --advertise in place of a wildcard)."`
	HTTP             optionalAddress       `name:"http" placeholder:"HOST:PORT" default:"127.0.0.1:8379" help:"Address for health checks, metrics and the console, or off (default: ${default})."`
	Console          web.Access            `placeholder:"ACCESS" enum:"full,read-only,no-payloads" default:"full" help:"What the console offers: full, read-only, or no-payloads, which is read-only and shows just names and counts (default: ${default})."`
	PeerListen       commandline.Address   `placeholder:"HOST:PORT" default:"127.0.0.1:7379" help:"Address for other nodes (default: ${default})."`
	PeerAdvertise    commandline.Address   `placeholder:"HOST:PORT" help:"Address at which other nodes reach this one, as written in --peers (default: --peer-listen)."`
	Peers            []commandline.Address `placeholder:"HOST:PORT" help:"Peer addresses of all nodes, this one included; the same on every node (default: a single node)."`
	ListedOnly       bool                  `help:"With an empty --data folder, stop unless --peers lists this node, instead of joining."`
	PasswordFile     string                `placeholder:"FILE" help:"File with the password that clients must give; or put the password in RAFTLIST_PASSWORD."`
	SecretFile       string                `placeholder:"FILE" help:"File with the secret that all nodes share, 16 bytes or more; or put the secret in RAFTLIST_SECRET."`
	TLSCert          string                `name:"tls-cert" placeholder:"FILE" help:"Certificate chain in PEM. With it, clients and browsers must use TLS."`
	TLSKey           string                `name:"tls-key" placeholder:"FILE" help:"Private key of --tls-cert, in PEM."`
	RefusalStatus    int                   `placeholder:"N" default:"1" help:"Exit status for a failure that another start would only repeat, such as a damaged --data folder (default: ${default})."`
}

// optionalAddress is HOST:PORT, or empty for "off".
type optionalAddress struct{ address commandline.Address }

func (a *optionalAddress) UnmarshalText(text []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(text)), "off") {
		text = nil
	}
	if err := a.address.UnmarshalText(text); err != nil {
		return fmt.Errorf("%w, or off", err)
	}
	return nil
}

func (c *serveCommand) Validate() error {
	if c.Data == "" || c.Listen == "" || c.PeerListen == "" {
		return errors.New("--data, --listen and --peer-listen cannot be empty; leave one out to get its default")
	}
	if (c.TLSCert == "") != (c.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key go together; give both, or neither")
	}
	if c.ClusterAdvertise != "" && c.ClusterListen.address == "" {
		return errors.New("--cluster-advertise needs --cluster-listen; give both, or neither")
	}
	if c.RefusalStatus < 1 || c.RefusalStatus > 255 {
		return errors.New("--refusal-status must be from 1 to 255")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error {
	config, err := c.config()
	if err = refusal.Mark(err); err == nil {
		err = node.Run(ctx, config)
	}
	return withRefusalStatus(err, c.RefusalStatus)
}

func (c *serveCommand) config() (config node.Config, err error) {
	config = node.Config{
		Name:             cmp.Or(c.Name, string(c.PeerAdvertise), string(c.PeerListen)),
		DataDir:          c.Data,
		LogStore:         c.LogStore,
		Listen:           string(c.Listen),
		Advertise:        string(c.Advertise),
		ClusterListen:    string(c.ClusterListen.address),
		ClusterAdvertise: string(c.ClusterAdvertise),
		HTTP:             string(c.HTTP.address),
		Console:          c.Console,
		PeerListen:       string(c.PeerListen),
		PeerAdvertise:    string(c.PeerAdvertise),
		Peers:            commandline.Strings(c.Peers),
		ListedOnly:       c.ListedOnly,
		Version:          version(),
		Logger:           slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	if config.Password, err = commandline.Password(c.PasswordFile); err != nil {
		return config, err
	}
	if config.Secret, err = commandline.Secret(c.SecretFile); err != nil {
		return config, err
	}
	if c.TLSCert != "" {
		config.TLS, err = commandline.ServerTLS(c.TLSCert, c.TLSKey, config.Logger)
	}
	return config, err
}
