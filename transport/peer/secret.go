package peer

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
)

// Anyone who connects sees the public key and can test guesses against it, so
// the derivation is slow. The salt is fixed: nodes share nothing else when they first meet.
const (
	keySalt       = "raftlist peer key 1"
	keyIterations = 600_000
)

// Secret is a key pair that every node derives alike. Each end of a connection
// proves that it has the private key, and accepts no other.
type Secret struct{ tls *tls.Config }

// NewSecret returns nil for an empty text.
func NewSecret(text string) (*Secret, error) {
	if text == "" {
		return nil, nil
	}
	seed, err := pbkdf2.Key(sha256.New, text, []byte(keySalt), keyIterations, ed25519.SeedSize)
	if err != nil {
		return nil, fmt.Errorf("deriving a key from the secret: %w", err)
	}
	private := ed25519.NewKeyFromSeed(seed)
	public, blank := private.Public().(ed25519.PublicKey), &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, public, private)
	if err != nil {
		return nil, fmt.Errorf("making a certificate from the secret: %w", err)
	}
	return &Secret{&tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:   tls.RequireAnyClientCert,
		// The pinned key takes the place of authorities, names and dates.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errWrongSecret
			}
			return nil
		},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}}, nil
}

// wire is what TLS runs over. A link exchanges it after the handshake.
type wire struct{ net.Conn }

// encrypt runs the TLS handshake as tls.Client or tls.Server.
func (s *socket) encrypt(side func(net.Conn, *tls.Config) *tls.Conn, secret *Secret) error {
	s.wire = &wire{s.Conn}
	conn := side(s.wire, secret.tls)
	s.Conn = conn
	var header tls.RecordHeaderError
	var alert *net.OpError
	switch err := conn.Handshake(); {
	case errors.As(err, &header) && header.RecordHeader[0] == '{':
		return errNoSecretThere // it answered with a line in the clear
	case errors.As(err, &alert) && alert.Op == "remote error" && alert.Err.Error() == "tls: bad certificate":
		return errWrongSecret // the other end noticed first
	default:
		return err
	}
}

// through returns the socket's stream with conn in place of the bare TCP
// connection: below the encryption, if there is any.
func (s *socket) through(conn net.Conn) net.Conn {
	if s.wire == nil {
		return conn
	}
	s.wire.Conn = conn
	return s.Conn
}
