package importer

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"raftlist/cmd/internal/respclient"
)

const dialTimeout = 10 * time.Second

// Source is a Redis and the way into it.
type Source struct {
	Address        string
	User, Password string
	TLS            *tls.Config
	Database       int
}

// ParseSource reads HOST:PORT or a redis:// or rediss:// URL. Its error never repeats the text, which may hold a password.
func ParseSource(text string) (Source, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "redis://" + text
	}
	malformed := errors.New("write --from as HOST:PORT, or as redis://[USER@]HOST[:PORT][/DB] (rediss:// for TLS)")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" || u.Scheme != "redis" && u.Scheme != "rediss" {
		return Source{}, malformed
	}
	source := Source{Address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379")), User: u.User.Username(), Database: AllDatabases}
	source.Password, _ = u.User.Password()
	if u.Scheme == "rediss" {
		source.TLS = &tls.Config{}
	}
	if path := strings.Trim(u.Path, "/"); path != "" {
		if source.Database, err = strconv.Atoi(path); err != nil || source.Database < 0 {
			return Source{}, malformed
		}
	}
	return source, nil
}

// Dial returns a connection that has been let in.
func (s Source) Dial(ctx context.Context) (*respclient.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := respclient.Dialer{TLS: s.TLS}.Dial(ctx, s.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Redis at %s: %w; check --from, and for TLS --from-tls-ca", s.Address, err)
	}
	greeting := []string{"PING"}
	if s.Password != "" {
		greeting = []string{"AUTH", s.Password}
		if s.User != "" {
			greeting = []string{"AUTH", s.User, s.Password}
		}
	}
	if _, err := conn.Do(greeting...); err != nil {
		_ = conn.Close()
		fix := "check --from, which starts with rediss:// for TLS"
		if errors.As(err, new(respclient.ServerError)) {
			fix = "Redis's password, if it has one, goes in --from-password-file or RAFTLIST_FROM_PASSWORD"
		}
		return nil, fmt.Errorf("cannot use Redis at %s: %w; %s", s.Address, err, fix)
	}
	return conn, nil
}
