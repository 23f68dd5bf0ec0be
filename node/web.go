package node

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

	"raftlist/node/admin"
	"raftlist/transport/web"
)

// serveWeb starts the HTTP server, if the node has an address for it.
func serveWeb(config Config, monitor web.Node, fatal func(error)) (stop func(), err error) {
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
	server := web.NewServer(monitor, web.Config{Password: config.Password, Timings: timings,
		Addresses: []string{config.HTTP, config.Advertise, config.PeerAdvertise}, Logger: config.Logger})
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fatal(fmt.Errorf("serving HTTP: %w", err))
		}
	}()
	config.Logger.Info("serving the status page", "url", scheme+"://"+listener.Addr().String())
	return func() { _ = server.Close() }, nil
}
