package traffic

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Scratch is the connections and keys of one measurement. The keys have a
// random prefix, so the tool touches nothing of anybody else's.
type Scratch struct {
	Addr    string
	dialer  respclient.Dialer
	resp3   bool
	Prefix  string
	Payload string
	keys    []string
	conns   []*respclient.Conn
}

func NewScratch(route rig.Route, load Load) *Scratch {
	return &Scratch{
		Addr:    route.Addrs[0],
		dialer:  respclient.Dialer{TLS: route.TLS},
		resp3:   route.RESP3,
		Prefix:  "raftlist-bench:" + rand.Text()[:10] + ":",
		Payload: strings.Repeat("x", load.Size),
	}
}

func (s *Scratch) NewKey() string {
	s.keys = append(s.keys, fmt.Sprint(s.Prefix, len(s.keys)))
	return s.keys[len(s.keys)-1]
}

func (s *Scratch) Dial(ctx context.Context, addr string) (*respclient.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, rig.ReplyTimeout)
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

// clients deals a load's connections out to the route's addresses.
func (s *Scratch) clients(ctx context.Context, route rig.Route, load Load, newClient func(*respclient.Conn) Client) ([]Client, error) {
	var clients []Client
	for i := range load.Clients {
		conn, err := s.Dial(ctx, route.Addrs[i%len(route.Addrs)])
		if err != nil {
			return nil, err
		}
		clients = append(clients, newClient(conn))
	}
	return clients, nil
}

// Do runs a command that is not measured.
func (s *Scratch) Do(ctx context.Context, args ...string) (respclient.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, rig.ReplyTimeout)
	defer cancel()
	return s.dialer.Once(ctx, s.Addr, args...)
}

// expect runs a command that is not measured, and checks its integer reply.
func (s *Scratch) expect(ctx context.Context, want int, args ...string) error {
	reply, err := s.Do(ctx, args...)
	if err == nil && !integer(want).matches(&reply) {
		return fmt.Errorf("%w instead of %d", WrongReply(args[0], reply), want)
	}
	return err
}

// Fill pushes so many elements, about a MiB at a time.
func (s *Scratch) Fill(ctx context.Context, list string, elements int) error {
	perCommand := max(1, (1<<20)/(len(s.Payload)+elementOverheadBytes))
	for ; elements > 0; elements -= perCommand {
		batch := slices.Repeat([]string{s.Payload}, min(elements, perCommand))
		if _, err := s.Do(ctx, append([]string{"RPUSH", list}, batch...)...); err != nil {
			return err
		}
	}
	return nil
}

// Close deletes the keys, also after an interrupt, and adds any failure to *result.
func (s *Scratch) Close(result *error) {
	for _, conn := range s.conns {
		_ = conn.Close()
	}
	if len(s.conns) == 0 || len(s.keys) == 0 {
		return
	}
	if _, err := s.Do(context.Background(), append([]string{"DEL"}, s.keys...)...); err != nil {
		*result = errors.Join(*result, fmt.Errorf("keys that start with %s may be left: %w", s.Prefix, err))
	}
}

func WrongReply(command string, reply respclient.Reply) error {
	return fmt.Errorf("%s: unexpected reply %.60q", command, reply.String())
}
