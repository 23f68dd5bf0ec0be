package node

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"raftlist/fsm/entry"
	"raftlist/node/refusal"
	"raftlist/node/store"
	"raftlist/transport/web"
)

// Config is how to run a node.
type Config struct {
	Name    string
	DataDir string
	// LogStore, if set, is the log store of a new DataDir, and is required of an existing one.
	LogStore store.LogStore
	// Listen is the address for clients.
	Listen string
	// Advertise is the address at which clients reach the node, if that is not Listen.
	Advertise string
	// ClusterListen is the address for cluster-mode clients. Empty is none.
	ClusterListen string
	// ClusterAdvertise is the address at which those reach the node, if that is not ClusterListen.
	ClusterAdvertise string
	// HTTP is the address for health checks, metrics and the console. Empty is none.
	HTTP string
	// Console is what the console offers.
	Console web.Access
	// Password, if set, is required of clients.
	Password string
	// TLS, if set, is required of clients and browsers.
	TLS *tls.Config
	// Secret, if set, encrypts and authenticates the traffic between nodes. Without it, Password does.
	Secret string
	// PeerListen is the address for other nodes.
	PeerListen string
	// PeerAdvertise is the address that other nodes dial and Peers lists, if that is not PeerListen.
	PeerAdvertise string
	// Peers lists the peer addresses of all nodes. Without any, the node runs alone.
	Peers []string
	// ListedOnly keeps a node without data from joining unless Peers lists it.
	ListedOnly bool
	Version    string
	Logger     *slog.Logger
	// WallClock is the source of Unix time, for key expiry and TIME. Nil is the system's clock.
	WallClock func() time.Time
	// BlockBytes returns the size of the blocks to seal a list or stream into, or 0 to leave it in memory.
	// It takes the value's size and the whole backlog's. Nil seals only a backlog that is large for the machine.
	BlockBytes func(valueBytes, backlogBytes int64) int
}

func (c Config) sealPolicy(memoryBytes int64) store.SealPolicy {
	if c.BlockBytes != nil {
		return c.BlockBytes
	}
	return store.DefaultSealPolicy(memoryBytes)
}

func listen(address, flag string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use: stop the program that listens there, or choose another address with %s", address, flag)
	case err != nil:
		return nil, badAddress(err, flag)
	}
	return listener, nil
}

// check refuses settings that would leave the node open to the network, out of reach, or in the wrong cluster.
func (c Config) check() error {
	var missing []string
	if c.Password == "" {
		missing = append(missing, "a password for clients (--password-file or RAFTLIST_PASSWORD)")
	}
	if c.Secret == "" {
		missing = append(missing, "a secret that all nodes share (--secret-file or RAFTLIST_SECRET)")
	}
	for _, l := range []struct{ flag, address string }{
		{"--listen", c.Listen}, {"--cluster-listen", c.ClusterListen}, {"--peer-listen", c.PeerListen}, {"--http", c.HTTP},
	} {
		if len(missing) == 0 || l.address == "" {
			continue
		}
		bound, err := net.ResolveTCPAddr("tcp", l.address)
		if err != nil {
			return badAddress(err, l.flag)
		}
		if !bound.IP.IsLoopback() {
			return refusal.Mark(fmt.Errorf("%s %s is open to other machines, so set %s; `openssl rand -hex 32` makes one",
				l.flag, l.address, strings.Join(missing, " and ")))
		}
	}
	if isWildcard(c.Advertise) {
		return refusal.Mark(fmt.Errorf("clients cannot connect to %s: give --advertise this machine's name or address", c.Advertise))
	}
	if c.ClusterAdvertise != "" {
		if _, err := c.clusterAddress(0); err != nil {
			return err
		}
	}
	// The host name is no default here: the address has to be spelled as in --peers.
	for _, address := range append([]string{c.peerAddress()}, c.Peers...) {
		if isWildcard(address) {
			return refusal.Mark(fmt.Errorf("other nodes cannot connect to %s: give --peer-advertise this machine's name or address, and spell it the same in --peers", address))
		}
	}
	return c.checkData()
}

// profile is what a node that listens for clients on port tells the cluster of itself.
func (c Config) profile(port int) (entry.Profile, error) {
	size, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return entry.Profile{}, fmt.Errorf("finding the size of this machine's memory: %w", err)
	}
	address, err := c.clientAddress(port)
	return entry.Profile{Name: c.Name, Address: address, MemoryBytes: int64(size)}, err
}

// clientAddress is where clients are told to find the node, which listens on port.
func (c Config) clientAddress(port int) (address string, err error) {
	if c.Advertise != "" {
		return c.Advertise, nil
	}
	host, err := c.reachableHost(c.Listen)
	return net.JoinHostPort(host, strconv.Itoa(port)), err
}

// reachableHost is the host of an address that the node listens on or, for a wildcard, the best known name of the machine.
func (c Config) reachableHost(listen string) (host string, err error) {
	switch {
	case !isWildcard(listen):
		return hostOf(listen), nil
	case c.Advertise != "":
		return hostOf(c.Advertise), nil
	}
	if host = hostOf(c.peerAddress()); host == "localhost" || net.ParseIP(host).IsLoopback() {
		if host, err = os.Hostname(); err != nil {
			return "", fmt.Errorf("%w: give --advertise this machine's name or address", err)
		}
	}
	return host, nil
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

func isWildcard(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && (host == "" || net.ParseIP(host).IsUnspecified())
}

func badAddress(err error, flag string) error {
	return fmt.Errorf("%w: give %s as HOST:PORT, with an address of this machine", err, flag)
}
