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

const (
	dialTimeout = 10 * time.Second
	// rights is what an import needs, as rules for ACL SETUSER.
	rights = "%R~* +info +select +scan +type +pttl +memory|usage +multi +exec +watch +eval_ro " +
		"+strlen +getrange +llen +lrange +hlen +hscan +scard +sscan +zcard +zscan +xlen +xrange +xpending +xinfo|stream"
)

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
		return nil, fmt.Errorf("cannot reach Redis at %s: %w; check --from, and for TLS --from-tls-ca and --from-tls-cert", s.Address, err)
	}
	greeting := []string{"INFO", "server"} // PING would fail while Redis loads, and need a right of its own.
	if s.User != "" {
		greeting = []string{"AUTH", s.User, s.Password}
	} else if s.Password != "" {
		greeting = []string{"AUTH", s.Password}
	}
	if _, err := conn.Do(greeting...); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("cannot use Redis at %s: %w", s.Address, s.explain(err))
	}
	return conn, nil
}

func (s Source) explain(err error) error {
	switch refusal, refused := errors.AsType[respclient.ServerError](err); {
	case refused && lacksRight(refusal):
		return explainRights(refusal)
	case refused:
		return fmt.Errorf("%w; Redis's password, if it has one, goes in --from-password-file or RAFTLIST_FROM_PASSWORD", err)
	case s.TLS != nil:
		// In TLS 1.3 a client learns only after the handshake that its certificate was refused.
		return fmt.Errorf("%w; if Redis asks for a client certificate, give one that it trusts with --from-tls-cert and --from-tls-key", err)
	}
	return fmt.Errorf("%w; check --from, which starts with rediss:// for TLS", err)
}

// lacksRight also knows the wording for a command inside a script.
func lacksRight(refusal respclient.ServerError) bool {
	return strings.Contains(string(refusal), "NOPERM") || strings.HasPrefix(string(refusal), "ERR ACL failure")
}

func explainRights(refusal respclient.ServerError) error {
	if !lacksRight(refusal) {
		return refusal
	}
	return fmt.Errorf("%w; Redis's user needs these rights: %s", refusal, rights)
}
