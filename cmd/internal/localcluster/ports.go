package localcluster

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

// How far a node's other ports lie above its client port.
const (
	PeerPortOffset = 1000
	// ClusterPortOffset lies between the others, and is unlikely to be the distance between two clusters.
	ClusterPortOffset = 1500
	HTTPPortOffset    = 2000
)

// Free ports are picked below the ranges that Linux (32768 up) and macOS (49152
// up) give to outgoing connections, which could take the port of a node that is down.
const (
	firstFreePort = 20000
	lastFreePort  = 32767
)

// Ports is a claim on the client, peer, cluster and HTTP ports of a cluster. It holds the UDP
// ports of the same numbers: a lock that every process on the machine sees,
// that ends with its owner, and that leaves the TCP ports to the nodes.
type Ports struct {
	First int
	locks []io.Closer
}

// ReservePorts claims free ports for so many nodes.
func ReservePorts(nodes int) (*Ports, error) {
	var err error
	for range 200 {
		ports := &Ports{First: firstFreePort + rand.IntN(lastFreePort-firstFreePort-HTTPPortOffset-nodes)}
		if err = ports.lock(nodes); err == nil {
			if err = errors.Join(CheckPorts(ports.First, nodes), CheckClusterPorts(ports.First, nodes)); err == nil {
				return ports, nil
			}
		}
		ports.Release()
	}
	return nil, fmt.Errorf("find free ports: %w", err)
}

func (p *Ports) lock(nodes int) error {
	for _, addr := range addrsAt(p.First, nodes, 0, PeerPortOffset, ClusterPortOffset, HTTPPortOffset) {
		lock, err := net.ListenPacket("udp", addr)
		if err != nil {
			return err
		}
		p.locks = append(p.locks, lock)
	}
	return nil
}

// Release gives up the claim.
func (p *Ports) Release() {
	for _, lock := range p.locks {
		_ = lock.Close()
	}
	p.locks = nil
}

// CheckPorts fails if a cluster whose first client port is first could not
// listen on the ports that every node has.
func CheckPorts(first, nodes int) error {
	return checkFree(addrsAt(first, nodes, 0, PeerPortOffset, HTTPPortOffset))
}

// CheckClusterPorts is CheckPorts for the ports of cluster-mode clients.
func CheckClusterPorts(first, nodes int) error {
	return checkFree(addrsAt(first, nodes, ClusterPortOffset))
}

func checkFree(addrs []string) error {
	for _, addr := range addrs {
		listener, err := net.Listen("tcp", addr)
		if err != nil {
			return err
		}
		_ = listener.Close()
	}
	return nil
}

func addrsAt(first, nodes int, offsets ...int) []string {
	var addrs []string
	for port := first; port < first+nodes; port++ {
		for _, offset := range offsets {
			addrs = append(addrs, Loopback(port+offset))
		}
	}
	return addrs
}

// Loopback is the address of a port on 127.0.0.1.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
