// Package web serves health checks, metrics and the console over HTTP.
package web

import (
	"context"
	"embed"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Node is what the server shows.
type Node interface {
	// Obstacles says what keeps the node from serving clients. It asks no other node.
	Obstacles() []string
	// Cluster is an Overview without queues and streams.
	Cluster(context.Context) Overview
	// Overview is never called twice at once.
	Overview(context.Context) Overview
}

// Config is how to serve.
type Config struct {
	// Password, if set, is required for everything but health.
	Password string
	// Addresses are the node's own, as HOST:PORT. Without a password, no other host name may be used to reach it.
	Addresses []string
	Console   Console
	Access    Access
	// Timings are the metrics that the node collects as it goes.
	Timings *Timings
	Logger  *slog.Logger
}

//go:embed page
var page embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// NewServer returns a server that is yet to be given a listener.
func NewServer(node Node, config Config) *http.Server {
	recent := &recentOverview{take: node.Overview}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), overviewCollector{recent})
	registry.MustRegister(config.Timings.collectors()...)

	mux, private := http.NewServeMux(), guard(config)
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { writeHealth(w, nil) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { writeHealth(w, node.Obstacles()) })
	mux.Handle("GET /metrics", private(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP))
	mux.Handle("GET /overview.json", private(func(w http.ResponseWriter, _ *http.Request) { answer(w, recent.get(), nil) }))
	mux.Handle("GET /{$}", private(func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, page, "page/console.html") }))
	mux.Handle("GET /page/{file}", private(http.FileServerFS(page).ServeHTTP))
	routeConsole(mux, node, config)
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", contentPolicy)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
			w.Header().Set("Cache-Control", "no-store")
			mux.ServeHTTP(w, r)
		}),
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   30 * time.Second,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		// Any port scan or TCP probe would otherwise log a failed handshake.
		ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug),
	}
}

func writeHealth(w http.ResponseWriter, obstacles []string) {
	if len(obstacles) > 0 {
		http.Error(w, strings.Join(obstacles, "\n"), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}
