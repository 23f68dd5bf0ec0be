package peer

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"raftlist/fsm/entry"
)

const (
	protocolVersion  = 1
	maxLineBytes     = 1024
	handshakeTimeout = 2 * time.Second
)

var errRefused = errors.New("refused")

type streamKind string

const (
	kindRaft    streamKind = "raft"
	kindLink    streamKind = "link"
	kindControl streamKind = "control"
)

// A handshake is three JSON lines: the dialer's opening and introduction, then
// the listener's verdict. The opening stands apart so that a proxy can read it
// whatever follows. With a secret, TLS starts after it and all three lines are
// sent inside, so nothing is believed that came in the clear.
type (
	opening struct {
		Version int        `json:"version"`
		Kind    streamKind `json:"kind"`
		From    string     `json:"from"`
		Secret  bool       `json:"secret,omitempty"`
	}
	introduction struct {
		Cluster  uint64        `json:"cluster"`
		Node     uint64        `json:"node"`
		To       uint64        `json:"to"`
		Supports entry.Version `json:"supports"`
		Seen     []Stamp       `json:"seen,omitempty"` // of the node that is dialed
	}
	verdict struct {
		Accepted     bool          `json:"accepted"`
		Reason       string        `json:"reason,omitempty"`
		NeedsSecret  bool          `json:"needs_secret,omitempty"`
		OtherCluster bool          `json:"other_cluster,omitempty"`
		Supports     entry.Version `json:"supports,omitempty"`
		Seen         []Stamp       `json:"seen,omitempty"` // of the caller
		Stamp        Stamp         `json:"stamp,omitzero"` // the listener's own
	}
)

// dial connects to a node. Control calls may pass node 0, for whoever is there.
func (p *Port) dial(ctx context.Context, kind streamKind, node uint64, address string) (*socket, error) {
	address, err := p.Addresses.resolve(node, address)
	if err != nil {
		return nil, err
	}
	s, err := p.dialAt(ctx, kind, node, address)
	if err != nil {
		p.Addresses.dialFailed(node, address)
	}
	return s, err
}

func (p *Port) dialAt(ctx context.Context, kind streamKind, node uint64, address string) (*socket, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	s, err := p.connect(ctx, kind, node, address, false)
	if errors.Is(err, errNoSecretThere) && p.inGrace() {
		s, err = p.connect(ctx, kind, node, address, true)
	}
	p.mismatches.note("cannot work with a peer", address, err)
	return s, err
}

func (p *Port) connect(ctx context.Context, kind streamKind, node uint64, address string, peerLacksSecret bool) (*socket, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	s := p.own(conn)
	first := opening{protocolVersion, kind, p.config.Address, p.config.Secret != nil && (!peerLacksSecret || !p.excuse(s))}
	if err := s.within(ctx, func() error { return p.introduce(s, first, node, address) }); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("peer %s: %w", address, err)
	}
	return s, nil
}

// within runs an exchange, closing the socket if ctx ends first.
func (s *socket) within(ctx context.Context, exchange func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = s.Close() })
	err := exchange()
	if !stop() {
		return ctx.Err()
	}
	return err
}

func (p *Port) introduce(s *socket, first opening, node uint64, address string) error {
	if err := writeLine(s, first); err != nil {
		return err
	}
	if first.Secret {
		if err := s.encrypt(tls.Client, p.config.Secret); err != nil {
			return err
		}
		if err := writeLine(s, first); err != nil {
			return err
		}
	}
	if err := writeLine(s, introduction{p.cluster.Load(), p.config.Node, node, entry.Newest, p.config.Stamps.Seen(node)}); err != nil {
		return err
	}
	var answer verdict
	if err := readLine(s, &answer); err != nil {
		return fmt.Errorf("no handshake (is this a peer port?): %w", err)
	}
	if err := p.checkStamps(address, answer.Seen); err != nil {
		return err
	}
	switch {
	case answer.Accepted:
		s.supports = max(answer.Supports, entry.Oldest)
		if first.Kind != kindControl && answer.Stamp.Boot != 0 {
			p.config.Stamps.Note(node, answer.Stamp)
		}
		return nil
	case answer.NeedsSecret:
		return errNoSecretHere
	case answer.OtherCluster:
		return fmt.Errorf("%w: %w", errRefused, ErrOtherCluster)
	}
	return fmt.Errorf("%w: %s", errRefused, answer.Reason)
}

// acceptHandshake is the listener's half of the handshake.
func (p *Port) acceptHandshake(s *socket) (streamKind, Caller, error) {
	ctx, cancel := context.WithTimeout(p.ctx, handshakeTimeout)
	defer cancel()
	var first opening
	var second introduction
	err := s.within(ctx, func() (err error) {
		if first, err = p.secure(s); err == nil {
			err = readLine(s, &second)
		}
		if err != nil {
			return err
		}
		second.Supports = max(second.Supports, entry.Oldest)
		s.supports = second.Supports
		seen := p.config.Stamps.Seen(second.Node)
		if err := p.check(first, second); err != nil {
			return errors.Join(err, writeLine(s, verdict{Reason: err.Error(), OtherCluster: errors.Is(err, ErrOtherCluster), Seen: seen}))
		}
		if second.Cluster != 0 {
			p.Addresses.calledFrom(second.Node, first.From)
		}
		return writeLine(s, verdict{Accepted: true, Supports: entry.Newest, Seen: seen, Stamp: p.config.Stamps.Stamp()})
	})
	return first.Kind, Caller{second.Cluster, second.Node, first.From}, err
}

// secure returns the opening. With a secret, that is the one repeated under encryption.
func (p *Port) secure(s *socket) (opening, error) {
	var plain, repeated opening
	if err := readLine(s, &plain); err != nil {
		return plain, err
	}
	if has := p.config.Secret != nil; has != plain.Secret && (!has || !p.excuse(s)) {
		// Closing over unread bytes would reset the connection, which looks like a dead node.
		if writeLine(s, verdict{Reason: "only one side has a secret", NeedsSecret: has}) == nil {
			_, _ = io.CopyN(io.Discard, s, maxCallBytes)
		}
		if has {
			return repeated, errNoSecretThere
		}
		return repeated, errNoSecretHere
	}
	if !plain.Secret {
		return plain, nil
	}
	err := s.encrypt(tls.Server, p.config.Secret)
	if err == nil {
		err = readLine(s, &repeated)
	}
	return repeated, err
}

func (p *Port) check(first opening, second introduction) error {
	if second.To == p.config.Node {
		if err := p.checkStamps(first.From, second.Seen); err != nil {
			return err
		}
	}
	switch cluster := p.cluster.Load(); {
	case first.Version != protocolVersion:
		return fmt.Errorf("it speaks peer protocol %d, not %d", protocolVersion, first.Version)
	case cluster != 0 && second.Cluster != 0 && second.Cluster != cluster:
		return ErrOtherCluster
	case second.Supports < p.config.Version():
		return ErrOutdated
	case first.Kind == kindControl:
		return nil
	case first.Kind != kindRaft && first.Kind != kindLink:
		return errors.New("unknown kind of stream")
	case second.To != p.config.Node:
		return fmt.Errorf("it is node %016x, not %016x", p.config.Node, second.To)
	case cluster == 0:
		return errors.New("it is still starting")
	case second.Cluster == 0:
		return errors.New("the caller has no cluster yet")
	}
	return nil
}

func writeLine[T any](w io.Writer, message T) error { return json.NewEncoder(w).Encode(message) }

// readLine reads byte by byte, so that it takes nothing of what follows the line.
func readLine[T any](r io.Reader, message *T) error {
	line := make([]byte, maxLineBytes)
	for i := range line {
		if _, err := io.ReadFull(r, line[i:i+1]); err != nil {
			return err
		}
		if line[i] == '\n' {
			return json.Unmarshal(line[:i], message)
		}
	}
	return fmt.Errorf("handshake line over %d bytes", maxLineBytes)
}
