package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

	"raftlist/node/admin"
	"raftlist/node/console"
	"raftlist/transport/web"
)

// serveWeb starts the HTTP server, if the node has an address for it.
func (n *parts) serveWeb(life context.Context, config Config, fatal func(error)) (stop func(), err error) {
	if config.HTTP == "" {
		return func() {}, nil
	}
	timings, err := admin.TimeRaft()
	if err != nil {
		return nil, err
	}
	listener, err := listen(config.HTTP, "--http")
	if err != nil {
		return nil, err
	}
	scheme := "http"
	if config.TLS != nil {
		scheme, listener = "https", tls.NewListener(listener, config.TLS)
	}
	monitor := n.admin.Monitor(n.server)
	queues := console.Start(life, console.Config{Self: n.dir.Identity().Node, Boot: n.dir.Boot(), Replica: n.replica,
		Open:  func(conn uint64) console.Session { return n.outbox.Open(conn) },
		Ready: func() bool { return len(monitor.Obstacles()) == 0 }})
	server := web.NewServer(monitor, web.Config{Password: config.Password, Console: queues, Access: config.Console, Timings: timings,
		Addresses: []string{config.HTTP, config.Advertise, config.PeerAdvertise}, Logger: config.Logger})
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fatal(fmt.Errorf("serving HTTP: %w", err))
		}
	}()
	config.Logger.Info("serving the console", "url", scheme+"://"+listener.Addr().String())
	return func() { _ = server.Close() }, nil
}
