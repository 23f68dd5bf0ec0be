package web

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/transport/web/api"
)

const (
	maxActionBytes = 4 << 10
	// maxReaders bounds the pages of jobs, and the downloads, that are in memory at once.
	maxReaders = 4
)

// Console is the queues as the page shows and changes them. It is safe for concurrent use.
type Console interface {
	// Summary may be older if it is not seen, as in a hidden tab.
	Summary(ctx context.Context, seen bool) api.Summary
	Queues(context.Context, api.Query) (api.Listing, error)
	// Queue gives history for the span, in seconds.
	Queue(ctx context.Context, key keyspace.Key, span int) (api.Detail, error)
	Jobs(context.Context, api.Place) (api.Jobs, error)
	// Payload is the whole content of a job in or near the page at a place.
	Payload(ctx context.Context, place api.Place, job string) ([]byte, error)
	Act(api.Action) api.Outcome
}

// consoleRoutes answers the page's requests.
type consoleRoutes struct {
	console Console
	config  Config
	cluster *recentOverview
	// instance names this start of this node, which alone remembers the actions that it ran.
	instance string
	actions  actionLog
	readers  chan struct{}
}

func routeConsole(mux *http.ServeMux, node Node, config Config) {
	c := &consoleRoutes{console: config.Console, config: config, cluster: &recentOverview{take: node.Cluster},
		instance: rand.Text(), readers: make(chan struct{}, maxReaders)}
	private := guard(config)
	mux.Handle("GET /api/status", private(c.status))
	mux.Handle("GET /api/queues", private(c.queues))
	mux.Handle("GET /api/queue", private(c.queue))
	mux.Handle("GET /api/jobs", private(c.reading(c.jobs)))
	mux.Handle("GET /api/payload", private(c.reading(c.payload)))
	mux.Handle("POST /api/action", http.NewCrossOriginProtection().Handler(private(c.act)))
}

func (c *consoleRoutes) status(w http.ResponseWriter, r *http.Request) {
	answer(w, struct {
		Overview
		Summary  api.Summary
		Instance string
		Access   Access
	}{c.cluster.get(), c.console.Summary(r.Context(), !r.URL.Query().Has("hidden")), c.instance, accessOf(r, c.config)}, nil)
}

func (c *consoleRoutes) queues(w http.ResponseWriter, r *http.Request) {
	p := paramsOf(r)
	query := api.Query{Search: p.Get("search"), DB: -1, Only: api.Trouble(p.Get("only")), Sort: p.Get("sort"), Reverse: p.Has("reverse"), Offset: p.count("offset")}
	if p.Has("db") {
		query.DB = p.key().DB
	}
	if p.accepted(w) {
		listing, err := c.console.Queues(r.Context(), query)
		answer(w, listing, err)
	}
}

func (c *consoleRoutes) queue(w http.ResponseWriter, r *http.Request) {
	p := paramsOf(r)
	if key, span := p.key(), p.count("span"); p.accepted(w) {
		detail, err := c.console.Queue(r.Context(), key, span)
		answer(w, detail, err)
	}
}

// reading wraps the handlers that show payloads.
func (c *consoleRoutes) reading(next func(http.ResponseWriter, *http.Request, api.Place)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if accessOf(r, c.config) == NoPayloads {
			http.Error(w, "this console shows no payloads", http.StatusForbidden)
			return
		}
		p := paramsOf(r)
		place := api.Place{Key: p.key(), State: api.State(p.Get("state")), Offset: p.count("offset"), Group: p.Get("group"), After: p.Get("after")}
		if !p.accepted(w) {
			return
		}
		select {
		case c.readers <- struct{}{}:
			defer func() { <-c.readers }()
			next(w, r, place)
		case <-r.Context().Done():
		}
	}
}

func (c *consoleRoutes) jobs(w http.ResponseWriter, r *http.Request, place api.Place) {
	jobs, err := c.console.Jobs(r.Context(), place)
	answer(w, jobs, err)
}

func (c *consoleRoutes) payload(w http.ResponseWriter, r *http.Request, place api.Place) {
	content, err := c.console.Payload(r.Context(), place, r.URL.Query().Get("job"))
	if err != nil {
		answer(w, nil, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="payload"`)
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content) // It fails only if the client is gone.
}

func (c *consoleRoutes) act(w http.ResponseWriter, r *http.Request) {
	var request struct {
		api.Action
		Instance, ID string
	}
	p := paramsOf(r)
	switch request.Key = p.key(); {
	case accessOf(r, c.config) != FullAccess:
		http.Error(w, "this console is read-only", http.StatusForbidden)
	// No form can send this type, and no script of another site without the node's consent.
	case r.Header.Get("Content-Type") != "application/json":
		http.Error(w, "send the action as application/json", http.StatusUnsupportedMediaType)
	case !p.accepted(w):
	case json.NewDecoder(http.MaxBytesReader(w, r.Body, maxActionBytes)).Decode(&request) != nil || request.ID == "":
		http.Error(w, "the action is malformed", http.StatusBadRequest)
	case request.Instance != c.instance:
		// This may be a browser's second attempt at an action that ran before the restart.
		answer(w, api.Outcome{Ending: api.Unknown, Reason: "the node has restarted, or another one answered"}, nil)
	default:
		answer(w, c.actions.once(request.ID, func() api.Outcome {
			outcome := c.console.Act(request.Action)
			c.config.Logger.Info("console action", "action", api.Short(request.Verb), "db", request.Key.DB, "queue", api.Short(request.Key.Name),
				"from", r.RemoteAddr, "outcome", outcome.Ending, "jobs", outcome.Count)
			return outcome
		}), nil)
	}
}

func answer(w http.ResponseWriter, value any, err error) {
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // It fails only if the client is gone.
	case errors.Is(err, api.ErrBusy), errors.Is(err, api.ErrBehind):
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, api.ErrGone):
		http.Error(w, err.Error(), http.StatusNotFound)
	default:
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// params reads a query string, and remembers what was wrong with it.
type params struct {
	url.Values
	err error
}

// paramsOf does not pass over a malformed name, which would then stand for the empty one.
func paramsOf(r *http.Request) *params {
	values, err := url.ParseQuery(r.URL.RawQuery)
	return &params{values, err}
}

func (p *params) count(name string) int {
	if !p.Has(name) {
		return 0
	}
	n, err := strconv.ParseUint(p.Get(name), 10, 48)
	if err != nil {
		p.err = fmt.Errorf("%s must be a whole number", name)
	}
	return int(n)
}

func (p *params) key() keyspace.Key {
	db := p.count("db")
	if db >= entry.Databases {
		p.err = fmt.Errorf("db must be below %d", entry.Databases)
	}
	return keyspace.Key{DB: db, Name: p.Get("name")}
}

func (p *params) accepted(w http.ResponseWriter) bool {
	if p.err != nil {
		answer(w, nil, p.err)
	}
	return p.err == nil
}
