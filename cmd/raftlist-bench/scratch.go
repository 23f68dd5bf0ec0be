package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"raftlist/cmd/internal/respclient"
)

// replyTimeout is how long a server may be silent before the run fails.
const replyTimeout = 30 * time.Second

// scratch is the connections and keys of one measurement. The keys have a
// random prefix, so the tool touches nothing of anybody else's.
type scratch struct {
	addr    string
	dialer  respclient.Dialer
	resp3   bool
	prefix  string
	payload string
	keys    []string
	conns   []*respclient.Conn
}

func newScratch(route route, load load) *scratch {
	return &scratch{
		addr:    route.addrs[0],
		dialer:  respclient.Dialer{TLS: route.tls},
		resp3:   route.resp3,
		prefix:  "raftlist-bench:" + rand.Text()[:10] + ":",
		payload: strings.Repeat("x", load.Size),
	}
}

func (s *scratch) newKey() string {
	s.keys = append(s.keys, fmt.Sprint(s.prefix, len(s.keys)))
	return s.keys[len(s.keys)-1]
}

func (s *scratch) dial(ctx context.Context, addr string) (*respclient.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	conn, err := s.dialer.Dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	s.conns = append(s.conns, conn)
	if s.resp3 {
		_, err = conn.Do("HELLO", "3")
	}
	return conn, err
}

// do runs a command that is not measured.
func (s *scratch) do(ctx context.Context, args ...string) (respclient.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return s.dialer.Once(ctx, s.addr, args...)
}

// expect runs a command that is not measured, and checks its integer reply.
func (s *scratch) expect(ctx context.Context, want int, args ...string) error {
	reply, err := s.do(ctx, args...)
	if err == nil && !integer(want).matches(&reply) {
		return fmt.Errorf("%w instead of %d", wrongReply(args[0], reply), want)
	}
	return err
}

// fill pushes so many elements, about a MiB at a time.
func (s *scratch) fill(ctx context.Context, list string, elements int) error {
	perCommand := max(1, (1<<20)/(len(s.payload)+elementOverheadBytes))
	for ; elements > 0; elements -= perCommand {
		batch := slices.Repeat([]string{s.payload}, min(elements, perCommand))
		if _, err := s.do(ctx, append([]string{"RPUSH", list}, batch...)...); err != nil {
			return err
		}
	}
	return nil
}

// close deletes the keys, also after an interrupt, and adds any failure to *result.
func (s *scratch) close(result *error) {
	for _, conn := range s.conns {
		_ = conn.Close()
	}
	if len(s.conns) == 0 || len(s.keys) == 0 {
		return
	}
	if _, err := s.do(context.Background(), append([]string{"DEL"}, s.keys...)...); err != nil {
		*result = errors.Join(*result, fmt.Errorf("keys that start with %s may be left: %w", s.prefix, err))
	}
}

func wrongReply(command string, reply respclient.Reply) error {
	return fmt.Errorf("%s: unexpected reply %.60q", command, reply.String())
}
