package node

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"syscall"
	"time"
)

// Config is how to run a node.
type Config struct {
	Name    string
	DataDir string
	// Listen is the address for clients.
	Listen string
	// Advertise is the address at which clients reach the node, if that is not Listen.
	Advertise string
	// HTTP is the address for health checks, metrics and the status page. Empty is none.
	HTTP string
	// Password, if set, is required of clients.
	Password string
	// TLS, if set, is required of clients and browsers.
	TLS *tls.Config
	// Secret, if set, encrypts and authenticates the traffic between nodes.
	Secret string
	// PeerListen is the address for other nodes.
	PeerListen string
	// PeerAdvertise is the address that other nodes dial and Peers lists, if that is not PeerListen.
	PeerAdvertise string
	// Peers lists the peer addresses of all nodes. Without any, the node runs alone.
	Peers   []string
	Version string
	Logger  *slog.Logger
	// WallClock is the source of Unix time, for key expiry and TIME. Nil is the system's clock.
	WallClock func() time.Time
}

func listen(address, flag string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use: stop the program that listens there, or choose another address with %s", address, flag)
	case err != nil:
		return nil, fmt.Errorf("%w: give %s as HOST:PORT, with an address of this machine", err, flag)
	}
	return listener, nil
}
