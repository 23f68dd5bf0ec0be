package node

import (
	"fmt"
	"net"
	"strconv"

	"raftlist/node/admin"
	"raftlist/node/refusal"
	"raftlist/transport/resp/shard"
)

// serveClusterPort opens the port for cluster-mode clients. Without an address for it, the roster is nil.
func (n *parts) serveClusterPort(config Config, fatal func(error)) (roster *admin.Roster, stop func(), err error) {
	if config.ClusterListen == "" {
		return nil, func() {}, nil
	}
	listener, err := listen(config.ClusterListen, "--cluster-listen")
	if err != nil {
		return nil, nil, err
	}
	stop = func() { _ = listener.Close() }
	address, err := config.clusterAddress(listener.Addr().(*net.TCPAddr).Port)
	if err != nil {
		stop()
		return nil, nil, err
	}
	roster = n.admin.Roster(n.server, address)
	go func() {
		if err := n.server.ServeCluster(listener, roster); err != nil {
			fatal(err)
		}
	}()
	config.Logger.Info("listening for cluster-mode clients", "address", listener.Addr(), "advertised", address)
	return roster, stop, nil
}

// clusterAddress is where cluster-mode clients are told to find the node, which listens for them on port.
func (c Config) clusterAddress(port int) (shard.Address, error) {
	text := c.ClusterAdvertise
	if text == "" {
		host, err := c.reachableHost(c.ClusterListen)
		if err != nil {
			return shard.Address{}, err
		}
		text = net.JoinHostPort(host, strconv.Itoa(port))
	}
	address, ok := shard.ParseAddress(text)
	if !ok || isWildcard(text) {
		return address, refusal.Mark(fmt.Errorf("clients cannot connect to %q: give --cluster-advertise this machine's name or address, and a port", text))
	}
	return address, nil
}
