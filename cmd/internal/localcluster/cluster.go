// Package localcluster runs real `raftlist serve` processes on loopback, and
// kills, freezes and restarts them. None outlives the process that started it.
package localcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Config describes a cluster.
type Config struct {
	Binary string
	Dir    string // gets a data folder and a log file for each node
	Nodes  int
	Port   int      // the first client port; 0 picks free ports
	Env    []string // more NAME=value pairs for the nodes

	ClusterPorts bool // gives each node a port for cluster-mode clients

	Password string // required of clients, and given by the cluster's own probes
	Secret   string // for the peer ports

	// Advertise, if set, gives the address at which the others are to reach a
	// node, such as that of a proxy in front of its PeerListen.
	Advertise func(*Node) (string, error)
	// Wrap, if set, may change a node's command before each of its starts.
	Wrap func(*Node, *exec.Cmd)
	// OnExit, if set, is called on a goroutine of its own whenever a node's
	// process ends, whatever the cause.
	OnExit func(Exit)
}

// Cluster is a set of nodes named node1, node2 and so on.
type Cluster struct {
	Nodes []*Node

	config Config
	ports  []*Ports // the first nodes', then those of each one added
}

// Start starts every node. It does not wait until they are ready.
func Start(config Config) (*Cluster, error) {
	ports := &Ports{First: config.Port}
	var err error
	if config.Port == 0 {
		ports, err = ReservePorts(config.Nodes)
	} else {
		// Otherwise another server on one of the ports could pass for a ready node.
		err = CheckPorts(config.Port, config.Nodes)
	}
	if err != nil {
		return nil, err
	}
	c := &Cluster{config: config, ports: []*Ports{ports}}
	if err := c.start(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start() error {
	if err := os.MkdirAll(c.config.Dir, 0o700); err != nil {
		return err
	}
	for i := range c.config.Nodes {
		if err := c.addNode(fmt.Sprintf("node%d", i+1), c.ports[0].First+i); err != nil {
			return err
		}
	}
	for _, node := range c.Nodes {
		node.Peers = c.Peers()
		if err := node.Start(); err != nil {
			return err
		}
	}
	return nil
}

// Add makes one more node on free ports, with all nodes as its Peers. It joins
// once it is started. Add and Drop must not run beside the cluster's other methods.
func (c *Cluster) Add() (*Node, error) {
	ports, err := ReservePorts(1)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("node%d", c.config.Nodes+len(c.ports))
	c.ports = append(c.ports, ports)
	if err := c.addNode(name, ports.First); err != nil {
		return nil, err
	}
	node := c.Nodes[len(c.Nodes)-1]
	node.Peers = c.Peers()
	return node, nil
}

// Drop kills a node and takes it out of Nodes. The other nodes are not told.
func (c *Cluster) Drop(node *Node) {
	node.Kill()
	c.Nodes = c.Except(node)
}

func (c *Cluster) addNode(name string, port int) (err error) {
	node := &Node{
		Name:       name,
		Binary:     c.config.Binary,
		Addr:       Loopback(port),
		PeerListen: Loopback(port + PeerPortOffset),
		Password:   c.config.Password,
		HTTP:       Loopback(port + HTTPPortOffset),
		DataDir:    filepath.Join(c.config.Dir, name),
		LogPath:    filepath.Join(c.config.Dir, name+".log"),
		cluster:    c,
	}
	if c.config.ClusterPorts {
		node.ClusterAddr = Loopback(port + ClusterPortOffset)
	}
	c.Nodes = append(c.Nodes, node)
	node.PeerAdvertise = node.PeerListen
	if c.config.Advertise != nil {
		node.PeerAdvertise, err = c.config.Advertise(node)
	}
	return err
}

// Peers returns the peer addresses of all nodes.
func (c *Cluster) Peers() []string {
	var addrs []string
	for _, node := range c.Nodes {
		addrs = append(addrs, node.PeerAdvertise)
	}
	return addrs
}

// Except returns the nodes other than the given ones.
func (c *Cluster) Except(nodes ...*Node) []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return slices.Contains(nodes, n) })
}

// WaitReady waits until a write commits through every node. It fails at once
// if one is down.
func (c *Cluster) WaitReady(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range c.Nodes {
		group.Go(func() error { return node.WaitReady(ctx) })
	}
	return group.Wait()
}

// Close kills every node and releases the ports. The data and logs stay.
func (c *Cluster) Close() {
	for _, node := range c.Nodes {
		if process := node.Process(); process != nil {
			process.Kill()
		}
	}
	for _, ports := range c.ports {
		ports.Release()
	}
}
