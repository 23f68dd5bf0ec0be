package web

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"raftlist/fsm/types/queue"
	"raftlist/fsm/types/stream"
)

type nodeWithKeys []string

func (nodeWithKeys) Obstacles() []string { return nil }

func (nodeWithKeys) Cluster(context.Context) (o Overview) { return o }

func (keys nodeWithKeys) Overview(context.Context) (o Overview) {
	for _, key := range keys {
		o.Queues = append(o.Queues, NewQueue(queue.Stats{Name: key}))
		stats := stream.Stats{Name: key}
		for _, group := range keys {
			stats.Groups = append(stats.Groups, stream.GroupStats{Name: group, LagKnown: true})
		}
		o.Streams = append(o.Streams, NewStream(stats))
	}
	return o
}

func ask(node Node, password, url, authorization string) *httptest.ResponseRecorder {
	server := NewServer(node, Config{Password: password, Addresses: []string{"", "Queue.example:6379"}, Timings: NewTimings(), Logger: slog.New(slog.DiscardHandler)})
	request, response := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", authorization)
	server.Handler.ServeHTTP(response, request)
	return response
}

func TestOnlyHealthIsOpenToEveryone(t *testing.T) {
	for _, c := range []struct {
		password, host, authorization string
		want                          int
	}{
		{"", "127.0.0.1:8379", "", 200}, {"", "[::1]:8379", "", 200}, {"", "LocalHost", "", 200}, {"", "queue.example:8379", "", 200},
		{"", "rebound.example:8379", "", 403}, {"", "localhost.example", "", 403}, {"", "127.0.0.1.example", "", 403},
		{"pw", "any.example", "Bearer pw", 200}, {"pw", "localhost", "bearer pw", 200}, {"pw", "localhost", "Basic eDpwdw==", 200},
		{"pw", "localhost", "", 401}, {"pw", "localhost", "Bearer pwx", 401}, {"pw", "localhost", "Basic cHc6", 401}, {"pw", "localhost", "Other pw", 401},
	} {
		for path, want := range map[string]int{"/": c.want, "/metrics": c.want, "/overview.json": c.want, "/livez": 200, "/readyz": 200} {
			got := ask(nodeWithKeys{"payroll"}, c.password, "http://"+c.host+path, c.authorization)
			if got.Code != want || c.want != 200 && strings.Contains(got.Body.String(), "payroll") {
				t.Errorf("%+v %s: got %d, want %d: %.100s", c, path, got.Code, want, got.Body)
			}
		}
	}
}

func TestOddKeysGetShortDistinctNames(t *testing.T) {
	long := strings.Repeat("é", 5000)
	keys := nodeWithKeys{"", "\xff", "\xfe", `\xff`, "\ufffd", "a\nb", `a\nb`, `"}`, "\u202e", long + "a", long + "b"}
	keys = append(keys, NewQueue(queue.Stats{Name: long + "a"}).Name)

	metrics := ask(keys, "", "http://localhost/metrics", "")
	for name, want := range map[string]int{"queue_depth": len(keys), "stream_length": len(keys), "stream_group_lag": len(keys) * len(keys)} {
		if got := strings.Count(metrics.Body.String(), "\nraftlist_"+name+"{"); got != want {
			t.Errorf("%d series of %s for %d keys:\n%s", got, name, len(keys), metrics.Body)
		}
	}
	var shown Overview
	if err := json.NewDecoder(ask(keys, "", "http://localhost/overview.json", "").Body).Decode(&shown); err != nil {
		t.Fatal(err)
	}
	names := map[string]bool{}
	for _, q := range shown.Queues {
		if names[q.Name] = true; len(q.Name) > 2*maxNameBytes || strings.ContainsAny(q.Name, "\n\u202e") {
			t.Errorf("a queue is shown as %q", q.Name)
		}
	}
	if len(names) != len(keys) {
		t.Errorf("%d names for %d keys: %v", len(names), len(keys), names)
	}
}
