package web

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"raftlist/transport/web/api"
)

// secretive has one job, and counts the actions on it.
type secretive struct {
	Console
	acted atomic.Int64
}

func (*secretive) Summary(context.Context, bool) (s api.Summary) { return s }

func (*secretive) Jobs(context.Context, api.Place) (api.Jobs, error) {
	return api.Jobs{Jobs: []api.Job{{Payload: api.PayloadOf([]byte("salary"), 6)}}}, nil
}

func (*secretive) Payload(context.Context, api.Place, string) ([]byte, error) {
	return []byte("salary"), nil
}

func (s *secretive) Act(api.Action) api.Outcome {
	return api.Outcome{Ending: api.Done, Count: s.acted.Add(1)}
}

type consoleServer struct {
	http.Handler
	console  *secretive
	instance string
}

func newConsoleServer(t *testing.T, password string, access Access) consoleServer {
	s := consoleServer{console: &secretive{}}
	s.Handler = NewServer(nodeWithKeys{}, Config{Password: password, Console: s.console, Access: access, Timings: NewTimings(), Logger: slog.New(slog.DiscardHandler)}).Handler
	var status struct{ Instance string }
	if err := json.NewDecoder(s.send("GET", "/api/status", "", "Authorization: Bearer "+password).Body).Decode(&status); err != nil {
		t.Fatal(err)
	}
	s.instance = status.Instance
	return s
}

func (s consoleServer) send(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, "http://localhost:8379"+path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Set(name, value)
		}
	}
	s.ServeHTTP(response, request)
	return response
}

func purge(instance, id string) string {
	return fmt.Sprintf(`{"Verb":"purge","Instance":%q,"ID":%q}`, instance, id)
}

func TestWhoMayReadPayloadsAndAct(t *testing.T) {
	const bearer = "Authorization: Bearer pw"
	for _, c := range []struct {
		password    string
		access      Access
		headers     []string
		reads, acts bool
	}{
		{"", "", nil, true, true},
		{"", "", []string{"Origin: http://localhost:8379", "Sec-Fetch-Site: same-origin", "Referer: http://localhost:8379/"}, true, true},
		{"", ReadOnly, nil, true, false},
		{"", NoPayloads, nil, false, false},
		{"", "", []string{"Host: rebound.example:8379", "Sec-Fetch-Site: same-origin"}, false, false},
		{"", "", []string{"Origin: http://localhost:3000", "Sec-Fetch-Site: same-site"}, false, false},
		{"", "", []string{"X-Forwarded-For: 192.0.2.1"}, false, false},
		{"", "", []string{"Referer: https://proxy.example/", "Sec-Fetch-Site: same-origin"}, false, false},
		{"", "", []string{"Content-Type: text/plain"}, true, false},
		{"pw", "", nil, false, false},
		{"pw", "", []string{bearer, "X-Forwarded-For: 192.0.2.1"}, true, true},
		{"pw", ReadOnly, []string{bearer}, true, false},
		// A browser adds the password by itself, and keeps the answer from the other site.
		{"pw", "", []string{bearer, "Sec-Fetch-Site: cross-site"}, true, false},
		{"pw", "", []string{bearer, "Origin: http://other.example"}, true, false},
	} {
		s := newConsoleServer(t, c.password, c.access)
		for _, path := range []string{"/api/jobs?name=q", "/api/payload?name=q"} {
			if got := s.send("GET", path, "", c.headers...); strings.Contains(got.Body.String(), "salary") != c.reads {
				t.Errorf("%+v %s: got %d %s", c, path, got.Code, got.Body)
			}
		}
		if got := s.send("POST", "/api/action?name=q", purge(s.instance, "1"), c.headers...); (s.console.acted.Load() == 1) != c.acts || (got.Code == http.StatusOK) != c.acts {
			t.Errorf("%+v: an action got %d %s", c, got.Code, got.Body)
		}
	}
}

func TestAnActionThatIsSentAgainRunsOnce(t *testing.T) {
	s := newConsoleServer(t, "", FullAccess)
	var attempts sync.WaitGroup
	for range 8 {
		attempts.Go(func() {
			if got := s.send("POST", "/api/action?name=q", purge(s.instance, "1")).Body.String(); !strings.Contains(got, `"done","Count":1,`) {
				t.Errorf("got %s", got)
			}
		})
	}
	attempts.Wait()
	restarted := newConsoleServer(t, "", FullAccess)
	if got := restarted.send("POST", "/api/action?name=q", purge(s.instance, "1")).Body.String(); !strings.Contains(got, "unknown") || restarted.console.acted.Load() > 0 {
		t.Errorf("after a restart: %s", got)
	}
}

func TestMalformedActionsDoNothing(t *testing.T) {
	s := newConsoleServer(t, "", FullAccess)
	for query, body := range map[string]string{
		"name=%zz": purge(s.instance, "1"), "db=16": purge(s.instance, "2"), "db=-1": purge(s.instance, "3"),
		"name=a": purge(s.instance, ""), "name=b": "{", "name=c": purge(s.instance, strings.Repeat("4", maxActionBytes)),
	} {
		if got := s.send("POST", "/api/action?"+query, body); got.Code != http.StatusBadRequest {
			t.Errorf("%s: got %d", query, got.Code)
		}
	}
	if got := s.send("GET", "/api/action?name=q", purge(s.instance, "5")); got.Code != http.StatusMethodNotAllowed || s.console.acted.Load() > 0 {
		t.Errorf("GET got %d, and %d actions ran", got.Code, s.console.acted.Load())
	}
}
